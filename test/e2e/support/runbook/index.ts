// Builds a cluster on bare hosts as a runbook does: kubeadm, helm and kubectl, and nothing of the product's.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { eventually, execOk, nodeNamed, paths, sshOk } from "../../../../sandbox/api";

const PLANES = ["cp1", "cp2", "cp3"];
export const BUILT = [...PLANES, "gpu1"];

/** What the cluster's builder has kept: `kubeconfig`. */
export const FOLDER = join(paths.state, "runbook");

export const oldKubectl = (args, stdin?) =>
  execOk(["kubectl", `--kubeconfig=${FOLDER}/kubeconfig`, "--request-timeout=20s", ...args], { stdin });

export async function joinHostsByHand(kubernetes) {
  const { "gpuplane:versions": versions, "gpuplane:mirror": mirror } = parse(
    readFileSync(paths.stackFile, "utf8"),
  ).config;
  const names = [
    "192.0.2.50 mirror.test",
    "192.0.2.100 k8s-api",
    ...BUILT.map((name) => `${nodeNamed(name).address} ${name}`),
  ];
  const on = (name, call) =>
    sshOk(
      name,
      `NAME=${name} ADDRESS=${nodeNamed(name).address} HOSTS='${names.join("\n")}' MIRROR_CA='${mirror.caCertificate}'
       KUBERNETES=${kubernetes} CONTAINERD=${versions.containerd} CRICTL=${versions.crictl} CNI=${versions.cniPlugins}
       ${readFileSync(join(__dirname, "host.sh"), "utf8")}\n${call}`,
    );

  await Promise.all(BUILT.map((name) => on(name, "prepare")));
  await on("cp1", "init");
  const [key, command] = await eventually("a join command", 120, async () => [
    (await sshOk("cp1", "kubeadm init phase upload-certs --upload-certs --config /root/kubeadm.yaml"))
      .trim()
      .split("\n")
      .at(-1),
    (await sshOk("cp1", "kubeadm token create --print-join-command")).trim().replace("kubeadm ", ""),
  ]);
  const worker = on("gpu1", command);
  for (const name of PLANES.slice(1))
    await on(name, `${command} --control-plane --certificate-key ${key} --apiserver-advertise-address $ADDRESS`);
  await worker;

  rmSync(FOLDER, { recursive: true, force: true });
  mkdirSync(FOLDER);
  writeFileSync(join(FOLDER, "kubeconfig"), await sshOk("cp1", "cat /etc/kubernetes/admin.conf"), { mode: 0o600 });
  writeFileSync(join(FOLDER, "mirror-ca.crt"), mirror.caCertificate);
}

export async function installLayersByHand(kubernetes) {
  await execOk(["bash", join(__dirname, "layers.sh"), FOLDER, kubernetes]);
}
