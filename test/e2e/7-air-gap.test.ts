// On the spare host, beside whatever cluster the other files have left.
import { cpSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execOk, reinstall, ssh, sshOk } from "../../sandbox/api";
import {
  connectedEnvironment,
  createSpareStack,
  destinationsDuring,
  emptySiteMirror,
  publishers,
  SITE_MIRROR_ACCOUNTS,
  siteMirror,
  spareDown,
  sparePaths,
  spareStack,
  spareTopology,
  spareUp,
} from "../../sandbox/spare/api";
import { sampling } from "./support/cluster";
import { messagesOf } from "./support/pulumi";
import {
  ARCH,
  BASIC_LAYERS,
  BUNDLE,
  bundle,
  expecting,
  expectWorkingCluster,
  gpuplane,
  HOST,
  hostState,
  LOCK_FILE,
  rewrite,
  sha256,
  STACK_FILE,
  transcript,
  UP,
} from "./support/spare";
import { story } from "./support/story";

const step = story();
const { uploader, reader } = SITE_MIRROR_ACCOUNTS;
const MIRROR = `${spareTopology.mirror.address}.443`;
const OTHER_ARCH = ARCH === "amd64" ? "arm64" : "amd64";
const CHECK = gpuplane("mirror", "check");
const PUSH = gpuplane("bundle", "push");
const AS_UPLOADER = { env: { GPUPLANE_PUSH_USERNAME: uploader.username, GPUPLANE_PUSH_PASSWORD: uploader.password } };

const filesUnder = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
const lock = () => JSON.parse(readFileSync(LOCK_FILE, "utf8"));
const locked = () => lock().files;
const lockedPath = (pattern) => Object.keys(locked()).find((path) => new RegExp(pattern).test(path))!;
const onMirror = (path) => filesUnder(sparePaths.uploadedFiles).find((file) => file.endsWith(`/${path}`))!;
const uploads = async () => (await siteMirror.requests()).filter(({ method }) => !["GET", "HEAD"].includes(method));

beforeAll(spareUp);
afterAll(() => (process.env.E2E_KEEP === "1" ? undefined : spareDown()));

describe("a mirror that proxies the registries", () => {
  // The second install has these layers.
  const off = { enabled: false };
  beforeAll(() => createSpareStack({ "gpuplane:gpu": off, "gpuplane:networkOperator": off, "gpuplane:rdma": off }));

  step("a bundle that is cut off locks nothing, and the next run fetches only the rest", async () => {
    const path = `containerd-.*-${ARCH}\\.tar\\.gz$`;
    await publishers.setFaults([
      { kind: "truncate", path, count: 1 },
      { kind: "status", status: 404, path: "cert-manager-.*tgz" },
    ]);
    expect(await expecting(false, gpuplane("bundle"), { env: connectedEnvironment() })).toMatch(
      /cert-manager-.*tgz[^]*404/,
    );
    expect(statSync(LOCK_FILE, { throwIfNoEntry: false })).toBeUndefined();
    await publishers.setFaults([]);
    await bundle();

    const requests = await publishers.requests();
    const answers = (pattern) =>
      requests.filter((each) => new RegExp(pattern).test(each.path) && each.status !== 302).map(({ status }) => status);
    expect(answers(path)).toEqual([200, 206]);
    expect(answers(`/${ARCH}/kubelet$`)).toEqual([200]);
    // They all came through the proxy.
    expect([...new Set(requests.map(({ client }) => client))]).toEqual([spareTopology.publishers.address]);
  });

  step(
    "the bundle holds what `artifacts` lists, for both architectures, as its checksums and the lock say",
    async () => {
      await execOk(["sha256sum", "--check", "--strict", "SHA256SUMS"], { cwd: BUNDLE });
      const { files } = JSON.parse(await expecting(true, gpuplane("artifacts", "--json")));
      expect(Object.keys(locked()).sort()).toEqual(files.map(({ path }) => path).sort());
      for (const { path } of files) expect(sha256(readFileSync(join(BUNDLE, path)))).toBe(locked()[path].sha256);
      expect(lockedPath(`${OTHER_ARCH}/kubelet$`)).toBeDefined();
    },
  );

  step("the empty mirror fails the check, passes it after a push, and a second push uploads nothing", async () => {
    expect(await expecting(false, CHECK)).toMatch(/site-mirror\.test\S*SHA256SUMS[^]*404/);
    expect(await expecting(false, PUSH)).toContain("GPUPLANE_PUSH_USERNAME");
    await expecting(true, PUSH, AS_UPLOADER);
    await expecting(true, CHECK);
    await siteMirror.clearRequests();
    await expecting(true, PUSH, AS_UPLOADER);
    expect(await uploads()).toEqual([]);
  });

  /** As if somebody had uploaded another file, and a SHA256SUMS that fits it. */
  function substitute(path, content) {
    const relist = (sums) => sums.toString().replace(locked()[path].sha256, sha256(content));
    return [rewrite(onMirror("SHA256SUMS"), relist), rewrite(onMirror(path), () => content)];
  }

  function hide(file) {
    renameSync(file, `${file}.hidden`);
    return () => renameSync(`${file}.hidden`, file);
  }

  function flipMiddleBit(content) {
    content[content.length >> 1] ^= 1;
    return content;
  }

  const inBundle = (path) => readFileSync(join(BUNDLE, path));
  const FAULTS = [
    ["a missing file", `crictl-.*${ARCH}`, (path) => [hide(onMirror(path))], /404/],
    [
      "a file with one bit flipped",
      `containerd-.*${ARCH}`,
      (path) => [rewrite(onMirror(path), flipMiddleBit)],
      /SHA-256/,
    ],
    [
      "a program for the other architecture, at a site with no lock",
      `${ARCH}/kubelet$`,
      (path) => [...substitute(path, inBundle(path.replace(ARCH, OTHER_ARCH))), hide(LOCK_FILE)],
      new RegExp(OTHER_ARCH),
    ],
    [
      "a program that differs from the lock",
      `runc.*${ARCH}`,
      (path) => substitute(path, flipMiddleBit(inBundle(path))),
      /gpuplane\.spare\.lock\.json/,
    ],
    [
      "a chart that differs from the lock",
      "cilium-",
      (path) => substitute(path, inBundle(lockedPath("cert-manager-"))),
      /gpuplane\.spare\.lock\.json/,
    ],
  ] as const;

  for (const [what, pattern, damage, reason] of FAULTS) {
    step(`${what} is named by the check, and by \`up\` before the host changes`, async () => {
      const [path, before] = [lockedPath(pattern), await hostState()];
      const undos = damage(path);
      const [checked, upped] = await Promise.all([expecting(false, CHECK), expecting(false, UP)]);
      for (const undo of undos) undo();
      for (const message of [checked, messagesOf(upped)]) {
        expect(message).toContain(path);
        expect(message).toMatch(reason);
      }
      expect(await hostState()).toBe(before);
    });
  }

  step("the watch on the host's traffic sees a request that goes elsewhere", async () => {
    const { address } = spareTopology.publishers;
    const stray = () => ssh(HOST.name, ["curl", "--insecure", `https://${address}/`]);
    expect(await destinationsDuring(stray)).toEqual([`${address}.443`]);
  });

  step("`up` installs, and the host speaks to the mirror alone", async () => {
    const before = await hostState();
    await publishers.clearRequests();
    const destinations = await destinationsDuring(async () => {
      await expecting(true, UP);
      await expectWorkingCluster(BASIC_LAYERS);
    });
    expect(destinations).toEqual([MIRROR]);
    expect(await publishers.requests()).toEqual([]);
    expect(await hostState()).not.toBe(before);
  });
});

describe("an offline operator, and a mirror that proxies nothing and wants a password", () => {
  const machine = join(sparePaths.folder, "operator");
  const home = join(machine, "home");
  const commandLines = new Set<string>();

  /** With nothing of this machine's environment, so with neither its Node nor its Pulumi. */
  function asOperator(ok, command, { env = {}, stdin = undefined as string | undefined } = {}) {
    const variables = {
      HOME: home,
      PULUMI_BACKEND_URL: `file://${spareStack.backend}`,
      PULUMI_STACK: spareStack.name,
      PULUMI_CONFIG_PASSPHRASE: "sandbox",
      ...env,
    };
    const script = `for name in $(compgen -e); do [[ " $0 " == *" $name "* ]] || unset "$name"; done
      export PATH=/usr/bin:/bin; . gpuplane-operator/activate && cd site && exec "$@"`;
    const shell = ["bash", "--norc", "-c", script, Object.keys(variables).join(" ")];
    // This machine's process list includes the host's.
    return sampling(expecting(ok, [...shell, ...command], { cwd: machine, env: variables, stdin }), async () => {
      for (const pid of readdirSync("/proc").filter((name) => /^\d+$/.test(name))) {
        try {
          commandLines.add(readFileSync(`/proc/${pid}/cmdline`, "utf8"));
        } catch {
          // It has ended.
        }
      }
      await sleep(100);
    });
  }

  const etcdLayer = () =>
    Object.entries(publishers.settings().images["k8s/etcd"]!.blobs).find(([, blob]) => "file" in blob)![0];
  const setPassword = (stdin) => asOperator(true, ["pulumi", "config", "set", "--secret", "mirrorPassword"], { stdin });

  step("the bundle takes in the images, though a layer is cut off, and the operator's tools", async () => {
    await Promise.all([reinstall(HOST.name), emptySiteMirror({ proxies: false, anonymous: false })]);
    const { url, address } = spareTopology.mirror;
    const caCertificate = siteMirror.caCertificate();
    await createSpareStack({
      "gpuplane:mirror": { url, address, caCertificate, username: reader.username, imageRepository: "images" },
    });
    await publishers.setFaults([{ kind: "truncate", path: `etcd/blobs/${etcdLayer()}`, count: 1 }]);
    await bundle("--images", "--operator");
    expect((await publishers.requests()).filter(({ faults }) => faults.length > 0)).toHaveLength(1);

    rmSync(machine, { recursive: true, force: true });
    mkdirSync(home, { recursive: true });
    await execOk(["tar", "-xzf", join(BUNDLE, "operator", `gpuplane-operator-linux-${ARCH}.tar.gz`)], { cwd: machine });
    cpSync(join(spareStack.project, "packaging", "site"), join(machine, "site"), { recursive: true });
    await execOk(["cp", STACK_FILE, LOCK_FILE, join(machine, "site")]);
    const tools = await asOperator(true, ["which", "node", "pulumi", "gpuplane", "kubectl", "helm", "cilium"]);
    expect(tools.match(/^\/.*/gm)).toEqual(Array(6).fill(expect.stringContaining(`${machine}/gpuplane-operator/`)));
    expect(readdirSync(home)).toEqual([]);
    await publishers.clearRequests();
  });

  step("the images are pushed with their digests, and a wrong password is named", async () => {
    await asOperator(true, [...PUSH, "--from", BUNDLE], AS_UPLOADER);
    // The check below holds the mirror to the lock's digests.
    const digests = Object.values<{ digest: string }>(lock().images).map(({ digest }) => digest);
    const published = Object.values(publishers.settings().images).flatMap(({ manifests }) => Object.keys(manifests));
    expect(digests.length).toBeGreaterThan(25);
    expect(published).toEqual(expect.arrayContaining(digests));

    await setPassword("not the password");
    expect(await asOperator(false, CHECK)).toMatch(/401[^]*mirrorPassword/);
    await setPassword(reader.password);
    await asOperator(true, CHECK);
  });

  step("`up` installs every layer from there, and a second preview shows no change", async () => {
    const destinations = await destinationsDuring(async () => {
      await asOperator(true, UP);
      await expectWorkingCluster();
    });
    expect(destinations).toEqual([MIRROR]);
    expect(await publishers.requests()).toEqual([]);
    await asOperator(true, ["pulumi", "preview", "--expect-no-changes", "--diff", "--non-interactive"]);
    expect(readdirSync(home)).not.toContain(".npm");
  });

  step("neither password is in any output, state, log or process list", async () => {
    const spellings = [reader, uploader].flatMap(({ username, password }) => [
      password.replace(/\W.*/, ""),
      Buffer.from(`${username}:${password}`).toString("base64"),
    ]);
    const project = join(machine, "site");
    const files = [...[spareStack.backend, home].flatMap(filesUnder), join(project, "Pulumi.spare.yaml"), LOCK_FILE];
    const places = {
      ...Object.fromEntries(files.map((file) => [file, readFileSync(file, "utf8")])),
      output: transcript.join(""),
      processes: [...commandLines].join("\n"),
      "the host's logs": await sshOk(
        HOST.name,
        "journalctl --no-pager --all --output cat; find /var/log /var/lib/gpuplane -type f ! -path '*/journal/*' -exec cat {} +",
      ),
      "the host's files that others may read": await sshOk(HOST.name, "find /etc -type f -perm /044 -exec cat {} +"),
    };
    const holding = (texts) =>
      Object.keys(texts).filter((place) => spellings.some((each) => texts[place].includes(each)));
    expect(holding(places)).toEqual([]);

    // The search would have found it.
    expect(places.processes).toMatch(/curl\0[^\n]*site-mirror\.test/);
    expect(holding({ containerd: await sshOk(HOST.name, "cat /etc/containerd/certs.d/*/hosts.toml") })).toHaveLength(1);
  });
});
