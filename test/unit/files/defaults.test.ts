import { parse, parseAllDocuments } from "yaml";
import type { Site } from "../../../config/site";
import { hostFiles } from "../../../hosts/files";
import { AUDIT_POLICY } from "../../../hosts/files/control-plane";
import { initFile } from "../../../hosts/files/kubeadm";
import { kubeletConfiguration } from "../../../hosts/files/kubelet";
import { labSite, siteWith } from "../../support/sites";

const LAB = labSite();
const nodeOf = (name: string) => LAB.nodes.find((node) => node.name === name)!;

const clusterConfiguration = (site: Site) => parseAllDocuments(initFile(site, nodeOf("k8s-cp1")).content)[1]!.toJS();

function argumentsOf(site: Site, component: string): Record<string, string> {
  const pairs: { name: string; value: string }[] = clusterConfiguration(site)[component].extraArgs;
  return Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
}

describe("the control plane", () => {
  const apiServer = argumentsOf(LAB, "apiServer");

  test.each(["apiServer", "controllerManager", "scheduler"])("serves no profiles from %s", (component) => {
    expect(argumentsOf(LAB, component).profiling).toBe("false");
  });

  test("encrypts Secrets with a key in the folder that kubeadm mounts and backups hold", () => {
    expect(apiServer["encryption-provider-config"]).toBe("/etc/kubernetes/pki/encryption.yaml");
  });

  test("keeps an audit log of bounded size, in folders that the API server has mounted", () => {
    const volumes: { mountPath: string; readOnly: boolean }[] = clusterConfiguration(LAB).apiServer.extraVolumes;
    const readOnly = (file: string) => volumes.find(({ mountPath }) => file.startsWith(`${mountPath}/`))?.readOnly;
    expect([apiServer["audit-policy-file"]!, apiServer["audit-log-path"]!].map(readOnly)).toEqual([true, false]);
    expect(apiServer).toMatchObject({
      "audit-log-maxage": "30",
      "audit-log-maxbackup": "10",
      "audit-log-maxsize": "100",
    });
  });

  test("ends its watches when told to stop, well before kubelet would kill it", () => {
    expect(apiServer["shutdown-watch-termination-grace-period"]).toBe("10s");
  });

  test("audits no request's body, and every use of a Secret whoever asks", () => {
    const rules: { level: string; verbs?: string[] }[] = parse(AUDIT_POLICY.content).rules;
    expect(new Set(rules.map(({ level }) => level))).toEqual(new Set(["None", "Metadata"]));
    expect(
      rules.slice(
        0,
        rules.findIndex(({ verbs }) => verbs),
      ),
    ).toContainEqual({
      level: "Metadata",
      resources: [{ group: "", resources: ["secrets"] }],
    });
    expect(rules.at(-1)).toEqual({ level: "Metadata" });
  });

  test("offers only ciphers with forward secrecy and authentication, and the one that HTTP/2 demands", () => {
    const suites = apiServer["tls-cipher-suites"]!.split(",");
    expect(suites.filter((suite) => !/^TLS_ECDHE_.*(GCM|POLY1305)/.test(suite))).toEqual([]);
    expect(suites).toContain("TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256");
  });

  test("takes the site's arguments over ours, and drops one of ours that is left empty", () => {
    const site = siteWith({ cluster: { apiServerArgs: { "audit-log-maxage": 90, "tls-cipher-suites": "", v: 2 } } });
    expect(argumentsOf(site, "apiServer")).toEqual({
      ...apiServer,
      "audit-log-maxage": "90",
      "tls-cipher-suites": undefined,
      v: "2",
    });
  });

  test("has certificates with the site's names and lifetime", () => {
    const site = siteWith({ cluster: { certificateNames: ["api.example", "k8s-api"], certificateDays: 100 } });
    expect(clusterConfiguration(site)).toMatchObject({
      apiServer: { certSANs: ["192.168.222.100", "k8s-api", "api.example"] },
      certificateValidityPeriod: "2400h",
    });
  });
});

describe("kubelet", () => {
  test.each([
    ["k8s-cp1", "256Mi"],
    ["gpu-h200", "2Gi"],
  ])("on %s has no open port, and reserves %s each for the system and for itself", (name, memory) => {
    expect(kubeletConfiguration(LAB, nodeOf(name))).toMatchObject({
      readOnlyPort: 0,
      systemReserved: { memory },
      kubeReserved: { memory },
    });
  });

  test("ends one process for want of memory, pulls side by side, and on a GPU node evicts in time", () => {
    expect(kubeletConfiguration(LAB, nodeOf("gpu-h200"))).toMatchObject({
      singleProcessOOMKill: true,
      serializeImagePulls: false,
      maxParallelImagePulls: 4,
      evictionHard: { "memory.available": "1%" },
    });
    const serial = siteWith({ cluster: { kubelet: { serializeImagePulls: true } } });
    expect(kubeletConfiguration(serial, nodeOf("gpu-h200"))).not.toHaveProperty("maxParallelImagePulls");
  });

  test("takes one of the site's reservations and keeps the others", () => {
    const site = siteWith({ cluster: { kubelet: { systemReserved: { memory: "8Gi" } } } });
    expect(kubeletConfiguration(site, nodeOf("gpu-h200"))).toMatchObject({
      systemReserved: { cpu: "250m", memory: "8Gi" },
    });
  });
});

test("containers get a million open files, and neither service starts before its data is mounted", () => {
  const site = siteWith({ containerd: { config: { root: "/data/100% images" } } });
  const unit = (name) =>
    hostFiles(site, site.nodes[0])
      .find(({ path }) => path.endsWith(`/${name}.service`))
      .content.split("\n");
  expect(unit("containerd")).toEqual(
    expect.arrayContaining(["LimitNOFILE=1048576", 'RequiresMountsFor="/data/100%% images"']),
  );
  expect(unit("kubelet")).toContain("RequiresMountsFor=/var/lib/kubelet /var/lib/etcd");
});
