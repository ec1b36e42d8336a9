import { parseSite } from "../../../config/parse";
import { stackConfig } from "../../../sandbox/stack/config";
import { mirrorCertificates } from "../../../sandbox/stand-ins/nexus/certificates";
import { topology } from "../../../sandbox/topology";

function hostKey(node: string) {
  const blob = Buffer.from(`\0\0\0\x0bssh-ed25519\0\0\0\x20${node.padEnd(32)}`);
  return `ssh-ed25519 ${blob.toString("base64")}`;
}

test.each([true, false])("the sandbox's stack is a valid site (cgroup v2: %s)", async (cgroupV2) => {
  const config = stackConfig({
    versions: { kubernetes: "v1.34.3", containerd: "2.3.5", runc: "v1.4.1", crictl: "v1.34.0", cniPlugins: "v1.1.1" },
    cgroupV2,
    mirrorCaCertificate: (await mirrorCertificates([topology.mirror.name])).caCertificate,
    hostKey,
  });
  const site = parseSite(
    Object.fromEntries(Object.entries(config).map(([key, value]) => [key.replace("gpuplane:", ""), value])),
  );
  expect(site.nodes).toHaveLength(5);
  expect(site.cluster.kubelet).toEqual(cgroupV2 ? {} : { failCgroupV1: false });
});
