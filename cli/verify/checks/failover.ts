import { assignments } from "../../../hosts/ssh/shell";
import { type Answer, complaint, scriptAt } from "../../diagnosis/access/hosts";
import { observe, vipHolder } from "../../diagnosis/observe/snapshot";
import { type Check, type Context, failed, type Outcome, passed, skipped } from "../check";
import { judgeEtcd, judgeNodes, judgeVip } from "./cluster";

const MOST_MOVE_SECONDS = 60;
const RETURN_SECONDS = 60;

export function judgeFailover(holder: string, answer: Answer): Outcome {
  const said = (word: string): string | undefined => new RegExp(`^${word} (.*)$`, "m").exec(answer.out)?.[1];
  const refused = said("refused");
  if (refused) return skipped(refused);
  if (!/^restored$/m.test(answer.out)) {
    const remedy = `Check that /etc/kubernetes/manifests/kube-vip.yaml is back on ${holder}, and run \`gpuplane status\`.`;
    return failed(`kube-vip did not come back on ${holder}: ${complaint(answer)}`, remedy);
  }
  const [successor, seconds] = said("moved")?.split(" ") ?? [];
  if (successor)
    return passed(
      `moved from ${holder} to ${successor} within ${Number(seconds) + 1} s; kube-vip is back on ${holder}`,
    );
  const remedy =
    "Read kube-vip's log on the other control planes. If they took the lease, the switch may block gratuitous ARP.";
  return failed(`the VIP did not move: ${said("stuck") ?? "nothing was reported"}`, remedy);
}

async function run({ testbed, snapshot: { site } }: Context): Promise<Outcome> {
  testbed.stopIfInterrupted();
  // The other checks have taken a while, and this one must not add a fault to a fault.
  const snapshot = await observe(site, testbed.settings.ask);
  const fault = [judgeEtcd, judgeVip, judgeNodes]
    .map((judge) => judge(snapshot))
    .find(({ status }) => status !== "passed");
  if (fault) return skipped(`it is not safe now: ${fault.detail}`);
  const planes = snapshot.hosts.filter(({ controlPlane }) => controlPlane).map(({ node }) => node);
  const holder = planes.find(({ name }) => name === vipHolder(snapshot));
  if (!holder || planes.length < 2) return skipped("there is no second control plane to take the VIP");
  testbed.stopIfInterrupted();
  const MOVE_SECONDS = Math.min(MOST_MOVE_SECONDS, testbed.settings.timeoutSeconds);
  const parameters = assignments({ VIP: site.cluster.apiAddress, NODE: holder.name, MOVE_SECONDS, RETURN_SECONDS });
  const options = {
    library: parameters + scriptAt(__dirname, "failover.sh"),
    seconds: MOVE_SECONDS + 2 * RETURN_SECONDS + 60,
  };
  const { answers, unreached } = await testbed.settings.ask(holder, { failover: "failover" }, options);
  return answers
    ? judgeFailover(holder.name, answers.failover)
    : failed(`${holder.name} was lost: ${unreached.found}`, unreached.remedy);
}

export const FAILOVER_CHECK: Check = { id: "vip-failover", suspects: ["vip", "kube-vip", "quorum", "etcd"], run };
