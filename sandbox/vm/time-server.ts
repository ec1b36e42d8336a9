import { join } from "node:path";
import { addBridgeAddresses, inNetwork } from "../hosts/network";
import { paths } from "../paths";
import { run } from "../support/process";
import { guestTopology } from "../topology";
import { programIn } from "./debian";

/**
 * The guest's own chronyd, serving this machine's time on the bridge. It may not set this machine's clock: it is told
 * not to, and lacks the capability. `down` ends it with everything else on that network.
 */
export async function startTimeServer(rootfs: string): Promise<void> {
  const address = guestTopology.timeServer;
  await addBridgeAddresses([address]);
  const settings = [
    `bindaddress ${address}`,
    "allow",
    "local stratum 8",
    "cmdport 0",
    "bindcmdaddress /",
    `pidfile ${join(paths.state, "chronyd.pid")}`,
  ];
  const powerless = ["setpriv", "--bounding-set=-sys_time", "--inh-caps=-sys_time"];
  await run(
    inNetwork(paths.network, [
      ...powerless,
      ...programIn(rootfs, "usr/sbin/chronyd"),
      "-4",
      "-x",
      "-u",
      "root",
      ...settings,
    ]),
  );
}
