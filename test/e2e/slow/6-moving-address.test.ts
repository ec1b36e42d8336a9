import { eventually, holdsWithin, reset, ssh, sshOk, topology } from "../../../sandbox/api";
import { verifyNodes } from "../../../sandbox/verify";
import { NODES } from "../support/cluster";
import { editStack, expectEmptyPreview, messagesOf, startUp, up } from "../support/pulumi";
import { story } from "../support/story";

const step = story();
const KUBECTL = "kubectl --kubeconfig /etc/kubernetes/admin.conf --request-timeout 3s";
const PLANES = ["cp1", "cp2", "cp3"];

async function holder() {
  const holds = await Promise.all(
    PLANES.map((node) => ssh(node, `ip -o address | grep -F ' ${topology.apiAddress}/'`)),
  );
  return PLANES.filter((_, index) => holds[index].status === 0);
}

step("an install passes though the address's holder is cut off while a chart is half installed", async () => {
  await reset();
  const running = startUp();
  const installing = `${KUBECTL} get secrets -A -l owner=helm,name=cert-manager -o name | grep .`;
  const reached = async () => (await ssh("cp1", "test -e /var/log/gpuplane/cert-manager-crds.log")).status === 0;
  await holdsWithin(900, async () => running.child.exitCode !== null || (await reached()));
  expect(running.child.exitCode === null ? "" : messagesOf(running.output())).toBe("");
  await sshOk("cp2", `until ${installing}; do ((SECONDS < 300)) || exit 1; sleep 0.1; done`);
  const [first] = await holder();
  await sshOk(first, "iptables -I INPUT ! -i lo -j DROP && iptables -I OUTPUT ! -o lo -j DROP");
  try {
    await eventually("the address to move", 60, async () =>
      expect((await holder()).filter((node) => node !== first)).toHaveLength(1),
    );
  } finally {
    await sshOk(first, "iptables -D INPUT ! -i lo -j DROP && iptables -D OUTPUT ! -o lo -j DROP");
  }
  const { ok, output } = await running.finished;
  expect(ok ? "" : messagesOf(output)).toBe("");
  expect(output).toContain("due to on-error hook request");
  await verifyNodes(NODES);
  await expectEmptyPreview();
});

step("a failure ends the run within 10 s, though another layer would wait for 900", async () => {
  const undo = editStack((config) => {
    config.certManager = { values: { webhook: { nodeSelector: { no: "node" } } } };
    config.networkOperator = { values: { operator: { tolerations: [{ operator: "Nonsense" }] } } };
    // The Network Operator comes after this one, so cert-manager's wait has begun by then.
    config.gpu.operator = { values: { unread: 1 } };
  });
  const running = startUp();
  await eventually("the release to fail", 300, () =>
    expect(running.output()).toMatch(/Unsupported value: .?"Nonsense/),
  );
  const failed = Date.now();
  const { ok, output } = await running.finished;
  expect([ok, Date.now() - failed < 10_000]).toEqual([false, true]);
  expect(output).toContain("since another resource has failed");
  undo();
  await up();
});
