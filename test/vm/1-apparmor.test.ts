import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { eventually, guestTopology, paths, reboot, ssh, sshOk, up as sandboxUp } from "../../sandbox/api";
import { verifyNodes } from "../../sandbox/verify";
import { curl } from "../../sandbox/verify/gateway";
import { inClientPod, verifyCilium, verifyServices } from "../../sandbox/verify/real-cilium";
import { disturbances, pod } from "../e2e/support/cluster";
import { issue, person } from "../e2e/support/people";
import { editStack, expectEmptyPreview, up } from "../e2e/support/pulumi";
import { story } from "../e2e/support/story";

const step = story();
const onGuest = async (script) => (await sshOk("vm", script)).trim();
const npm = (...args) =>
  promisify(execFile)("npm", ["run", "--silent", ...args], { cwd: paths.project, maxBuffer: 2 ** 28 });

step("the guest boots as a stock server, and its stack file excuses nothing", async () => {
  await sandboxUp("apparmor");
  expect(await onGuest("systemd-detect-virt")).toBe("qemu");
  expect(await onGuest("stat --file-system --format=%T /sys/fs/cgroup")).toBe("cgroup2fs");
  expect(await onGuest("swapon --noheadings --show=NAME; grep -c '^[^#]* swap ' /etc/fstab")).toBe("/dev/vdb\n1");
  expect(await onGuest("aa-enabled; firewall-cmd --state; systemctl is-active chrony")).toBe("Yes\nrunning\nactive");
  expect(await onGuest("cmp /etc/chrony/chrony.conf /usr/share/chrony/chrony.conf; find /usr/local/*bin -type f")).toBe(
    "",
  );
  expect(readFileSync(paths.stackFile, "utf8")).not.toMatch(/ignorePreflightErrors|waive|failCgroupV1/);
});

step("`npm run demo:vm` ends with a Ready node whose Services the real Cilium carries", async () => {
  const { stdout } = await npm("demo:vm").catch((error) => {
    throw new Error(`${error.stdout.slice(-5000)}\n${error.stderr.slice(-2000)}`);
  });
  expect(stdout).toMatch(/vm +Ready, v1/);
  expect(stdout).toMatch(/agent +1\.20\.2 on Linux 6\.\S+, in place of kube-proxy/);
  expect(stdout).toMatch(/from a pod +web\.demo\.svc\.cluster\.local: Hello from pod web-/);
  expect(stdout).toMatch(/from outside +192\.0\.2\.201: Hello from pod web-/);
});

step("`exec` and `ssh` reach it, and no container host boots beside it", async () => {
  expect((await npm("sandbox", "--", "exec", "kubectl", "get", "nodes", "--output=name")).stdout).toBe("node/vm\n");
  expect((await npm("sandbox", "--", "ssh", "vm", "echo", "it's $HOME")).stdout).toBe("it's $HOME\n");
  expect((await ssh("vm", "exit 7")).status).toBe(7);
  await expect(reboot("cp1")).rejects.toThrow("cannot boot beside the guest");
  await expect(sandboxUp()).rejects.toThrow("has a guest with apparmor, not five hosts");
});

step("a second `up` changes nothing", async () => {
  const before = await disturbances(["vm"]);
  expect((await up()).changes).toEqual([]);
  expect(await disturbances(["vm"])).toEqual(before);
});

step("chrony follows the site's time server", async () => {
  expect(await onGuest("chronyc -n sources")).toContain(`^* ${guestTopology.timeServer} `);
});

step("an unprivileged pod is confined by AppArmor, and its processes can signal each other", async () => {
  expect(await inClientPod("cat /proc/1/attr/current")).toBe("cri-containerd.apparmor.d (enforce)\n");
  expect(await inClientPod("sleep 600 & kill $!; wait $! || echo $?")).toBe("143\n");
  expect(await inClientPod("kill -0 1 && echo allowed")).toBe("allowed\n");
});

step("a team's pods answer each other, and no other team's until it says so", async () => {
  editStack((config) => (config.teams = ["vision", "speech"].map((name) => ({ name, members: [`of-${name}`] }))));
  await up();
  const [vision, speech] = [person("of-vision"), person("of-speech")];
  for (const user of ["of-vision", "of-speech"]) await issue(user);
  const serving = {
    command: ["sh", "-c", "echo ours >/tmp/index.html; httpd -p 22 -h /tmp; exec httpd -f -p 8080 -h /tmp"],
  };
  const web = { ...pod("web", {}, serving), metadata: { name: "web", labels: { "gpuplane.io/workspace": "web" } } };
  await Promise.all([vision.run(web, 600), vision.run(pod("client"), 600), speech.run(pod("client"), 600)]);
  await vision.kubectl(["expose", "pod/web", "--type=LoadBalancer", "--port=22,8080"]);
  const field = (object, path) => vision.kubectl(["get", object, `--output=jsonpath={${path}}`]);
  const podAddress = await field("pod/web", ".status.podIP");
  const outside = await eventually("an address", 300, async () => {
    const given = await field("service/web", ".status.loadBalancer.ingress[0].ip");
    expect(given).toMatch(/^192/);
    return given;
  });
  const urls = [`${podAddress}:8080`, "web.vision.svc.cluster.local:8080", `${podAddress}:22`, `${outside}:22`];
  const asks = (who, url) => who.kubectl(["exec", "client", "--", "wget", "-qT", "15", "-O-", `http://${url}/`]);

  for (const url of urls) expect(await eventually(url, 300, () => asks(vision, url))).toBe("ours\n");
  // A login comes from outside, and no other port is open to it.
  expect(await eventually("port 22", 300, () => curl(`http://${outside}:22/`))).toBe("ours\n");
  await expect(curl(`http://${outside}:8080/`)).rejects.toThrow(/timed out|Timeout/);
  expect(await asks(speech, "web.demo.svc.cluster.local")).toMatch(/^Hello/);
  for (const url of urls) await expect(asks(speech, url)).rejects.toThrow("timed out");

  const ingress = [{ from: [{ namespaceSelector: { matchLabels: { "gpuplane.io/team": "speech" } } }] }];
  const policy = { apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy", metadata: { name: "speech" } };
  await vision.create({ ...policy, spec: { podSelector: {}, ingress } });
  expect(await eventually("the opening", 300, () => asks(speech, urls[0]))).toBe("ours\n");
});

step("after a reboot swap and the firewall are off, Services answer, and the preview is clean", async () => {
  const bootId = "cat /proc/sys/kernel/random/boot_id";
  const before = await onGuest(bootId);
  await npm("sandbox", "--", "reboot", "vm");
  expect(await onGuest(bootId)).not.toBe(before);
  expect(await onGuest("swapon --noheadings; systemctl is-active firewalld || true")).toBe("inactive");
  await verifyCilium();
  await verifyServices();
  await verifyNodes(["vm"]);
  await expectEmptyPreview();
});

step("`down` ends the guest and the time server", async () => {
  const pids = ["hosts/vm/pid", "chronyd.pid"].map((file) => Number(readFileSync(`${paths.state}/${file}`, "utf8")));
  await npm("sandbox", "--", "down");
  await eventually("both to be gone", 30, () => {
    for (const pid of pids) expect(() => process.kill(pid, 0)).toThrow("ESRCH");
  });
});
