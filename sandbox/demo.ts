import { parseArgs } from "node:util";
import { start } from "./commands";
import { up } from "./lifecycle";
import { foreground, runMain } from "./support/entry";
import { guestTopology } from "./topology";
import { LAYER_NAMES, verifyEtcd, verifyGateway, verifyLayer, verifyNodes } from "./verify";
import { verifyCilium, verifyServices } from "./verify/real-cilium";

function heading(text: string): void {
  console.log(`\n== ${text}`);
}

function row(name: string, detail: string): void {
  console.log(`  ${name.padEnd(18)}${detail}`);
}

async function showCluster(): Promise<void> {
  heading("Nodes");
  for (const { name, version } of await verifyNodes()) row(name, `Ready, ${version}`);

  heading("etcd members");
  for (const { name = "", peerURLs } of await verifyEtcd()) row(name, `voting and healthy, ${peerURLs.join(", ")}`);

  heading("Layers (docs/dev/testing.md says which are stand-ins)");
  for (const layer of LAYER_NAMES) row(layer, `ready: ${(await verifyLayer(layer)).join(", ")}`);

  heading("HTTPS through the Gateway");
  const { url, address, body } = await verifyGateway();
  row("request", `${url} at ${address}, verified against the stack's root CA`);
  row("answer", body);
}

async function showGuest(): Promise<void> {
  heading("Nodes");
  for (const { name, version } of await verifyNodes([guestTopology.node.name])) row(name, `Ready, ${version}`);

  heading("The real Cilium");
  const { version, kernel } = await verifyCilium();
  row("agent", `${version} on Linux ${kernel}, in place of kube-proxy`);
  const { name, fromPod, address, fromOutside } = await verifyServices();
  row("from a pod", `${name}: ${fromPod}`);
  row("from outside", `${address}: ${fromOutside}`);
}

runMain(async () => {
  const { vm } = parseArgs({ options: { vm: { type: "boolean" } } }).values;
  heading("The sandbox");
  await up(vm ? "apparmor" : undefined);

  heading("pulumi up");
  if ((await foreground(start(["pulumi", "up", "--yes"], { stdio: "inherit" }))) !== 0) {
    throw new Error("`pulumi up` failed. The sandbox is still up: repair the cause above and run the demo again.");
  }
  await (vm ? showGuest() : showCluster());

  heading("Next");
  console.log("  A shell with kubectl and pulumi on this cluster:  npm run sandbox -- exec bash");
  console.log("  Remove the sandbox:                               npm run sandbox -- down");
});
