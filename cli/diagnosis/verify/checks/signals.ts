import { APPARMOR_RESTRICTION } from "../../../../hosts/files/os";
import { complaint } from "../../access/hosts";
import { few } from "../../lists";
import { type Check, type Context, failed, type Outcome, passed } from "../check";
import { someWebServers } from "../pods";

/** A child, and the pod's first process: AppArmor may label what `exec` starts differently. */
const SIGNAL = "sleep 30 >/dev/null 2>&1 & kill $! && kill -0 1";

async function run(context: Context): Promise<Outcome> {
  const pods = await someWebServers(context);
  const answers = await context.lab.exec(pods.map(({ pod }) => ({ pod, command: ["sh", "-c", SIGNAL] })));
  const first = answers.find(({ ok }) => !ok);
  if (!first) return passed(`processes in a pod signal each other on ${pods.length} nodes`);
  const nodes = pods.filter((_, index) => !answers[index]?.ok).map(({ node }) => node);
  return failed(
    `a process in a pod on ${few(nodes)} cannot signal another: ${complaint(first)}`,
    `Run \`pulumi up\`, which turns ${APPARMOR_RESTRICTION} off, and read \`journalctl -k -g apparmor\` there.`,
    nodes,
  );
}

export const SIGNALS_CHECK: Check = { id: "pod-signals", suspects: ["node", "kubelet", "containerd"], run };
