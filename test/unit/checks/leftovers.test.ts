import { siteWith } from "../../support/sites";
import { check, checkOne, interfaces, JOINED, link, only, PREPARED, unit } from "./surveys";

const OURS = {
  program: ["containerd\t/usr/local/bin/containerd", "kubelet\t/usr/local/bin/kubelet"],
  daemon: ["containerd\t/usr/local/bin/containerd", "kubelet\t/usr/local/bin/kubelet"],
  socket: 'tcp LISTEN 0 4096 *:10250 *:* users:(("kubelet",pid=9,fd=3))',
};
const PACKAGED = "containerd\t/usr/bin/containerd\tcontainerd containerd.io 1.7.27 05044ec\tcontainerd.io";
const DOCKER = "dockerd\t/usr/bin/dockerd\tDocker version 28.1.1, build 01f442b\tdocker-ce";

test("Docker and its containerd are named with binary, version, package and containers", () => {
  const lines = {
    program: [PACKAGED, DOCKER],
    daemon: ["containerd\t/usr/bin/containerd", "dockerd\t/usr/bin/dockerd"],
    container: ["dockerd\twiki (mediawiki:1)", "containerd\tmoby\t4f2a"],
  };
  expect(checkOne(lines)).toEqual(
    only(
      /^refuse other-runtime .*Docker is running: \/usr\/bin\/dockerd \(version 28.1.1, package docker-ce\).*wiki/,
      /^refuse other-runtime .*running: \/usr\/bin\/containerd \(version 1.7.27, package containerd.io\).*moby\/4f2a/,
    ),
  );
});

test("our own earlier install passes, and the same files without our mark do not", () => {
  expect(checkOne(OURS, PREPARED)).toEqual([]);
  expect(checkOne(OURS)).toEqual(only(/^refuse other-runtime/, /^refuse other-kubernetes/, /^refuse ports/));
});

test("a stopped packaged containerd or kubelet is refused, also beside ours", () => {
  const program = [...OURS.program, PACKAGED, "kubelet\t/usr/bin/kubelet\tKubernetes v1.28.2\tkubelet"];
  expect(checkOne({ ...OURS, program }, JOINED)).toEqual(
    only(/is present: \/usr\/bin\/containerd /, /^refuse other-kubernetes .*v1.28.2.*remove the package kubelet/),
  );
});

test("a containerd that runs from an unusual place is found", () => {
  expect(checkOne({ daemon: "containerd\t/srv/x/containerd" })).toEqual(only(/running: \/srv\/x\/containerd/));
});

test.each([
  ["k3s-agent.service", /^refuse other-kubernetes .*k3s/],
  ["rke2-server.service", /^refuse other-kubernetes .*RKE2/],
  ["k0sworker.service", /^refuse other-kubernetes .*k0s/],
  ["snap.microk8s.daemon-kubelite.service", /^refuse other-kubernetes .*MicroK8s/],
  ["crio.service", /^refuse other-runtime .*CRI-O/],
  ["docker.socket", /^refuse other-runtime .*Docker/],
])("%s is refused while it runs or starts at boot, and warned of when switched off", (name, finding) => {
  expect(checkOne({ unit: unit(name, "active", "disabled") })).toEqual(only(finding));
  expect(checkOne({ unit: unit(name, "inactive", "enabled") })).toEqual(only(finding));
  expect(checkOne({ unit: unit(name, "inactive", "disabled") })).toEqual(only(/^warn .*switched off/));
});

test("a port in use names its holder, and matters only to the role that needs it", () => {
  const socket = ["0.0.0.0", "[::]"].map((on) => `tcp LISTEN 0 511 ${on}:6443 *:* users:(("haproxy",pid=7,fd=6))`);
  expect(checkOne({ socket }, PREPARED)).toEqual(
    only(/^refuse ports .*use: tcp\/6443 by haproxy \(for the API server\)\./),
  );
  expect(check({ "gpu-h200": { lines: { socket } } })).toEqual([]);
  expect(checkOne({ socket }, JOINED)).toEqual([]);
});

test.each([4244, 9234, 9878, 9879, 9963, 9964])("port %i, which Cilium's pods hold, must be free", (port) => {
  expect(checkOne({ socket: `tcp LISTEN 0 1 127.0.0.1:${port} *:*` })).toEqual(only(/^refuse ports /));
});

test("another overlay's tunnel port is refused only where Cilium tunnels, and our own after a reset is not", () => {
  const site = siteWith({ cilium: { values: { routingMode: "tunnel" } } });
  const socket = "udp UNCONN 0 0 0.0.0.0:8472 0.0.0.0:*";
  expect(checkOne({ socket }, PREPARED)).toEqual([]);
  expect(checkOne({ socket }, PREPARED, site)).toEqual(only(/^refuse ports .*udp\/8472/));
  const links = interfaces(link("eno1", ["192.168.222.10/24"]), link("cilium_vxlan", []));
  expect(checkOne({ socket, ...links }, PREPARED, site)).toEqual([]);
});

test("a proxy drop-in on containerd is warned of", () => {
  const file = "/etc/systemd/system/containerd.service.d/proxy.conf";
  expect(checkOne({ "proxy-file": file })).toEqual(only(/^warn proxy-settings .*containerd.service.d\/proxy.conf/));
});
