import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Destination, pushBundle } from "../../../mirror/bundle/push";
import { pushAuthorization } from "../../../mirror/bundle/push/account";
import { MirrorClient } from "../../../mirror/http/mirror";
import { labSite } from "../../support/sites";
import { ACCOUNT, BASIC, startHosted } from "./hosted";
import { digestOf, hash, make, pace, serve, stubSkopeo, temporary, wanted, writeImage } from "./support";

const FOLDER = "/repository/content/k8s";
const TAG = "/repository/images/v2/team/app/manifests/1";

async function setUp(registryRoot?: string) {
  const [root, source] = [temporary(), temporary()];
  await make(root, {});
  mkdirSync(join(root, "bin"));
  for (const name of ["a", "b"]) writeFileSync(join(root, "bin", name), name);
  const digest = writeImage(source, ["amd64", "arm64"]);
  stubSkopeo(source);
  const order = { byHand: ["bin/a", "bin/b"], withImages: true, imagesOf: async () => [wanted("app")] };
  const { contents } = await make(root, order);

  const mirror = await startHosted(registryRoot);
  const push = async (change: Partial<Destination> = {}, caCertificate = mirror.caCertificate) => {
    const reached = { url: mirror.url, address: "127.0.0.1", caCertificate };
    const http = new MirrorClient({ ...labSite(), mirror: { ...labSite().mirror, ...reached } });
    const rootsOf = () => [`${mirror.url}/repository/images/v2`, `${mirror.url}/v2/images`];
    const destination = { http, rootsOf, bundleUrl: mirror.url + FOLDER, authorization: BASIC, overwrite: false };
    return pushBundle(root, contents, { ...destination, ...change }, pace).finally(() => http.close());
  };
  return { ...mirror, root, digest, push };
}

test("uploads files and images, SHA256SUMS last, and nothing the second time", async () => {
  const { push, stored, writes, requests, digest } = await setUp();
  expect(await push()).toEqual({ uploaded: 3, skipped: 0 });
  expect(writes().at(-1)).toBe(`${FOLDER}/SHA256SUMS`);
  expect(String(stored.get(`${FOLDER}/SHA256SUMS`))).toBe(`${hash("a")}  bin/a\n${hash("b")}  bin/b\n`);
  expect(String(stored.get(`${FOLDER}/bin/a`))).toBe("a");
  expect(digestOf(stored.get(TAG)!)).toBe(digest);
  expect(requests.filter(({ method }) => method === "PATCH")).toHaveLength(3);
  requests.length = 0;
  expect(await push()).toEqual({ uploaded: 0, skipped: 3 });
  expect(writes()).toEqual([]);
});

test("finds a registry with path routing, and names the repository in the token's scope", async () => {
  const { push, stored, requests, digest } = await setUp("/v2/images");
  await push();
  expect(digestOf(stored.get("/v2/images/team/app/manifests/1")!)).toBe(digest);
  const asked = requests.find(({ url }) => url?.startsWith("/token"))?.url;
  expect(decodeURIComponent(asked!)).toBe("/token?service=s&scope=repository:images/team/app:pull,push");
});

test("keeps what the mirror's SHA256SUMS already lists", async () => {
  const { push, stored } = await setUp();
  stored.set(`${FOLDER}/SHA256SUMS`, Buffer.from(`${hash("old")}  ./bin/old\n`));
  await push();
  expect(String(stored.get(`${FOLDER}/SHA256SUMS`)).match(/bin.*/g)).toEqual(["bin/a", "bin/b", "bin/old"]);
});

test.each([
  [`${FOLDER}/bin/b`, "bin/b"],
  [TAG, "quay.io/team/app:1"],
])("replaces other bytes at %s only when told to", async (path, name) => {
  const { push, stored, writes } = await setUp();
  stored.set(path, Buffer.from("theirs"));
  await expect(push()).rejects.toThrow(new RegExp(`${name} is .*${hash("theirs")} there[^]*--overwrite`));
  expect(writes()).toEqual([]);
  await push({ overwrite: true });
  expect(String(stored.get(path))).not.toBe("theirs");
});

test("names each damaged part of the bundle before it asks the mirror anything", async () => {
  const { push, root, requests } = await setUp();
  writeFileSync(join(root, "bin/a"), "rotten");
  rmSync(join(root, "bin/b"));
  writeFileSync(join(root, "images/blobs/sha256", hash("a layer")), "rotten");
  await expect(push()).rejects.toThrow(/bin\/a: It has SHA-256.*\n.*bin\/b: It is missing.*\n.*team\/app:1: .*damaged/);
  expect(requests).toEqual([]);
});

test("gives the server's reason for a failed upload, holds SHA256SUMS back, and finishes on the next run", async () => {
  const { push, state, stored } = await setUp();
  state.fault = ({ method, url }, response) =>
    method === "PUT" && url?.endsWith("bin/b") && response.writeHead(400, "Repository is read only").end();
  await expect(push()).rejects.toThrow(/bin\/b: .*400 Repository is read only.*hosted repository/);
  expect(stored.has(`${FOLDER}/SHA256SUMS`)).toBe(false);
  state.fault = undefined;
  expect(await push()).toEqual({ uploaded: 1, skipped: 2 });
  expect(stored.has(`${FOLDER}/SHA256SUMS`)).toBe(true);
});

test("starts a layer again when its connection drops", async () => {
  const { push, state, stored, digest } = await setUp();
  state.fault = ({ method, socket }) => method === "PATCH" && ((state.fault = undefined), socket.destroy());
  await push();
  expect(digestOf(stored.get(TAG)!)).toBe(digest);
});

test("tries a wrong password once, and explains an untrusted CA", async () => {
  const { push, requests } = await setUp();
  await expect(push({ authorization: "Basic eDp5" })).rejects.toThrow(/401.*GPUPLANE_PUSH_PASSWORD/);
  expect(requests).toHaveLength(1);
  await expect(push({}, "")).rejects.toThrow("mirror.caCertificate");
});

test("gives the password to no other server", async () => {
  const { push, state } = await setUp();
  const other = await serve((_request, response) => response.writeHead(404).end());
  state.realm = `${other.url}/token`;
  await expect(push()).rejects.toThrow("so the password was not sent");
  expect(other.requests).toEqual([]);

  const first = await serve((_request, response) => response.writeHead(307, { location: other.url }).end());
  await expect(push({ bundleUrl: first.url })).rejects.toThrow("so the password was not sent");
  expect(new Set(other.requests.map(({ headers }) => headers.authorization))).toEqual(new Set([undefined]));
});

test("takes both halves of the account from the environment, or neither", () => {
  expect(pushAuthorization(ACCOUNT)).toBe(BASIC);
  expect(pushAuthorization({})).toBeUndefined();
  expect(() => pushAuthorization({ GPUPLANE_PUSH_USERNAME: "me" })).toThrow("Set both");
});
