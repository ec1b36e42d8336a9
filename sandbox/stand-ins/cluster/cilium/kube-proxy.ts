import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { log, requiredEnv, run } from "../host/program";
import { SERVICE_ACCOUNT } from "../kube/client";

const KUBECONFIG = "/run/kube-proxy-kubeconfig.json";
const HEALTH_ADDRESS = "127.0.0.1:10256";
const CONFIG = "/run/kube-proxy.json";

interface Ruleset {
  nftables: { chain?: { table: string; name: string }; rule?: { chain: string } }[];
}

/**
 * kube-proxy empties a departed endpoint's chain, and deletes it later. One that starts in between trusts the chain by
 * its name, so the endpoint would get no traffic on its return. Cilium has no such fault.
 */
export function emptiedEndpointChains({ nftables }: Ruleset): string[] {
  const filled = new Set(nftables.map(({ rule }) => rule?.chain));
  return nftables
    .flatMap(({ chain }) => (chain?.table === "kube-proxy" ? [chain.name] : []))
    .filter((name) => name.startsWith("endpoint-") && !filled.has(name));
}

/** Runs the real kube-proxy for as long as the agent lives. */
export async function startKubeProxy(nodeName: string, nodeAddress: string): Promise<void> {
  const ruleset = JSON.parse(await run("nft", "--json", "list", "ruleset", "ip")) as Ruleset;
  for (const chain of emptiedEndpointChains(ruleset)) await run("nft", "delete", "chain", "ip", "kube-proxy", chain);
  const server = `https://${requiredEnv("KUBERNETES_SERVICE_HOST")}:${requiredEnv("KUBERNETES_SERVICE_PORT")}`;
  const kubeconfig = {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "local", cluster: { server, "certificate-authority": `${SERVICE_ACCOUNT}/ca.crt` } }],
    users: [{ name: "agent", user: { tokenFile: `${SERVICE_ACCOUNT}/token` } }],
    contexts: [{ name: "local", context: { cluster: "local", user: "agent" } }],
    "current-context": "local",
  };
  const config = {
    apiVersion: "kubeproxy.config.k8s.io/v1alpha1",
    kind: "KubeProxyConfiguration",
    clientConnection: { kubeconfig: KUBECONFIG },
    hostnameOverride: nodeName,
    bindAddress: nodeAddress,
    healthzBindAddress: HEALTH_ADDRESS,
    mode: "nftables",
    detectLocalMode: "NodeCIDR",
    // Zeros leave the kernel's settings alone: the hosts share them with the machine.
    conntrack: { maxPerCore: 0, min: 0, tcpEstablishedTimeout: "0s", tcpCloseWaitTimeout: "0s" },
    oomScoreAdj: 1000,
  };
  writeFileSync(KUBECONFIG, JSON.stringify(kubeconfig));
  writeFileSync(CONFIG, JSON.stringify(config));
  spawn("kube-proxy", [`--config=${CONFIG}`], { stdio: "inherit" }).on("exit", (code, signal) => {
    log(`kube-proxy ended with ${code ?? signal}`);
    process.exit(1);
  });
}

export async function kubeProxyIsHealthy(): Promise<void> {
  await run("wget", "-q", "-T", "2", "-O", "/dev/null", `http://${HEALTH_ADDRESS}/livez`);
}
