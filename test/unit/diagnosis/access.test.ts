import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { askScript, parseAnswers, scriptAt } from "../../../cli/diagnosis/access/hosts";
import { fromOutside } from "../../../cli/diagnosis/access/web";
import { judgeReply } from "../../../cli/verify/checks/ingress";
import { authority } from "../../support/authorities";
import { labSite } from "../../support/sites";

const folder = fs.mkdtempSync(join(tmpdir(), "gpuplane-ask-"));
afterAll(() => fs.rmSync(folder, { recursive: true }));

const bash = (script) => spawnSync("bash", ["-s"], { input: script, encoding: "utf8" }).stdout;
const source = (path) => scriptAt(join(__dirname, "../../../cli/diagnosis"), path);

test("each question has its own output, status and time limit, and nothing is left on the host", () => {
  const script = askScript(
    ["greet", "echo half; echo why >&2; exit 3", "sleep 60"],
    2,
    `greet() { printf 'a\\t"b"\\n'; }`,
  );
  expect(parseAnswers(bash(script.replace("/run/gpuplane-ask", `${folder}/ask`)), 2)).toEqual([
    { ok: true, out: 'a\t"b"\n', err: "" },
    { ok: false, out: "half\n", err: "why\n" },
    { ok: false, out: "", err: "No answer within 2 s." },
  ]);
  expect(fs.readdirSync(folder)).toEqual([]);
});

test("a failover that is ended half-way puts kube-vip's manifest back", () => {
  fs.writeFileSync(join(folder, "manifest"), "kube-vip");
  const output = bash(`${source("../verify/checks/failover.sh").replaceAll("/run/gpuplane", folder)}
    MANIFEST=${folder}/manifest ASIDE=${folder}/aside
    flock() { :; }; has_vip() { :; }
    within() { ls ${folder}; kill -TERM $$; }
    failover`);
  expect(output).toBe("aside\nhost.lock\n");
  expect(fs.readdirSync(folder).sort()).toEqual(["host.lock", "manifest"]);
});

test("a route passes only with our page, our root and the right name", async () => {
  const [root, stranger] = [await authority("root"), await authority("root")];
  const { certificate: cert, key } = await authority("app.test", { issuer: root, ca: false });
  const server = createServer({ cert, key }, (request, response) =>
    response.end(request.url === "/" ? "page\n" : "other"),
  );
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const usual = {
    address: "127.0.0.1",
    port: (server.address() as AddressInfo).port,
    host: "app.test",
    path: "/",
    root: root.certificate,
  };
  const judge = async (change) => {
    const request = { ...usual, ...change };
    const { status, detail } = judgeReply(await fromOutside(labSite(), {})(request), request, "page");
    return `${status}: ${detail}`;
  };
  try {
    expect(await judge({})).toMatch(/^passed/);
    expect(await judge({ path: "/else" })).toMatch(/^failed.*not with the test pod's page/);
    expect(await judge({ root: stranger.certificate })).toMatch(/^failed.*not trusted/);
    expect(await judge({ host: "other.test" })).toMatch(/^failed.*not trusted/);
  } finally {
    server.close();
  }
  expect(await judge({})).toMatch(/^failed.*does not answer.*ECONNREFUSED/);
});
