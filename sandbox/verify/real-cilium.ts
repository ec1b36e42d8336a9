import { join } from "node:path";
import { sshOk } from "../commands";
import { eventually } from "../support/wait";
import { guestTopology } from "../topology";
import { curl, demoPage } from "./gateway";
import { kubectl } from "./kubectl";

const WAIT_SECONDS = 600;
const SERVICE = "web.demo.svc.cluster.local";

interface AgentStatus {
  readonly cilium: { readonly state: string; readonly msg: string };
  readonly "kube-proxy-replacement": { readonly mode: string };
}

/** Waits until the agent is healthy and does kube-proxy's work, with no kube-proxy on the node. */
export function verifyCilium(): Promise<{ version: string; kernel: string }> {
  const { name } = guestTopology.node;
  return eventually("Cilium's agent to be healthy", WAIT_SECONDS, async () => {
    const agent = ["exec", "--namespace=kube-system", "daemonset/cilium", "--container=cilium-agent", "--"];
    const status = JSON.parse(await kubectl([...agent, "cilium-dbg", "status", "--output=json"])) as AgentStatus;
    const { state, msg } = status.cilium;
    if (state !== "Ok") throw new Error(`it is ${state}: ${msg}`);
    if (status["kube-proxy-replacement"].mode !== "True") throw new Error("it does not replace kube-proxy");
    if ((await sshOk(name, "ps -e -o comm")).includes("kube-proxy")) throw new Error("kube-proxy runs");
    const [, version = ""] = (await kubectl([...agent, "cilium-agent", "--version"])).split(" ");
    return { version, kernel: (await sshOk(name, "uname -r")).trim() };
  });
}

/** Runs a script in the pod that `verifyServices` deploys. */
export function inClientPod(script: string): Promise<string> {
  return kubectl(["exec", "--namespace=demo", "deployment/client", "--", "sh", "-ec", script]);
}

/** Deploys a web server, and asks it by its name from a pod and at its load balancer address from the bridge. */
export async function verifyServices(): Promise<Record<"name" | "fromPod" | "address" | "fromOutside", string>> {
  const apply = ["apply", "--filename", join(__dirname, "service-app.yaml")];
  await eventually("the web server to be accepted", WAIT_SECONDS, () => kubectl(apply));
  const fromPod = await demoPage(`a pod to reach ${SERVICE}`, WAIT_SECONDS, () =>
    inClientPod(`wget -q -T 10 -O - http://${SERVICE}/`),
  );
  let address = "";
  const fromOutside = await demoPage("the load balancer address to answer", WAIT_SECONDS, async () => {
    address = await kubectl([
      "get",
      "service/web",
      "--namespace=demo",
      "--output=jsonpath={.status.loadBalancer.ingress[0].ip}",
    ]);
    return curl(`http://${address}/`);
  });
  return { name: SERVICE, fromPod, address, fromOutside };
}
