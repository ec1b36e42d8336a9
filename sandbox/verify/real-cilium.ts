import { join } from "node:path";
import { execOk, sshOk } from "../commands";
import { eventually } from "../support/wait";
import { guestTopology } from "../topology";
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

function page(what: string, request: () => Promise<string>): Promise<string> {
  return eventually(what, WAIT_SECONDS, async () => {
    const body = (await request()).trim();
    if (!body.startsWith("Hello from pod web-")) throw new Error(`the answer is not the web server's page: ${body}`);
    return body;
  });
}

/** Deploys a web server, and asks it by its name from a pod and at its load balancer address from the bridge. */
export async function verifyServices(): Promise<Record<"name" | "fromPod" | "address" | "fromOutside", string>> {
  const apply = ["apply", "--filename", join(__dirname, "service-app.yaml")];
  await eventually("the web server to be accepted", WAIT_SECONDS, () => kubectl(apply));
  const fromPod = await page(`a pod to reach ${SERVICE}`, () => inClientPod(`wget -q -T 10 -O - http://${SERVICE}/`));
  let address = "";
  const fromOutside = await page("the load balancer address to answer", async () => {
    address = await kubectl([
      "get",
      "service/web",
      "--namespace=demo",
      "--output=jsonpath={.status.loadBalancer.ingress[0].ip}",
    ]);
    return execOk([
      "curl",
      "--disable",
      "--silent",
      "--show-error",
      "--fail",
      "--max-time",
      "10",
      `http://${address}/`,
    ]);
  });
  return { name: SERVICE, fromPod, address, fromOutside };
}
