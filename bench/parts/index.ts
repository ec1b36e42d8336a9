import type { Context } from "../context";
import { cli } from "./cli";
import { noOp, oneUp, state } from "./cluster";
import { failover, rejoin, replace, upgrade } from "./day-two";
import { baseline, install } from "./install";
import { preview } from "./preview";
import { addWorker, fleet } from "./workers";

export interface Part {
  readonly name: string;
  readonly about: string;
  readonly run: (context: Context) => void | Promise<void>;
  readonly onRequest?: boolean;
}

/** A name for several parts. */
export const DAY_TWO = { name: "day-two", parts: ["upgrade", "rejoin", "replace", "failover"] };

/** In the order in which they run. Those that need no cluster are first, while none takes the processor. */
export const PARTS: readonly Part[] = [
  { name: "cli", run: cli, about: "gpuplane --help and validate, against an empty node run" },
  { name: "preview", run: preview, about: "the offline first preview of generated sites" },
  { name: "baseline", run: baseline, about: "B alone; resets the sandbox", onRequest: true },
  { name: "install", run: install, about: "bare hosts to five joined nodes, in turns with B; resets the sandbox" },
  { name: "up", run: oneUp, about: "one up of the stack as it is, for --timeline", onRequest: true },
  { name: "state", run: state, about: "the size of the state file" },
  { name: "no-op", run: noOp, about: "up with nothing to do" },
  { name: "add-worker", run: addWorker, about: "one more worker in each round" },
  { name: "upgrade", run: upgrade, about: "installs the previous minor, and upgrades it once; resets the sandbox" },
  { name: "rejoin", run: rejoin, about: "removes gpu2 and joins it again, once" },
  { name: "replace", run: replace, about: "cuts cp3's power, gives it up and joins it afresh, once" },
  { name: "failover", run: failover, about: "the API's outage after a power cut of the VIP's holder" },
  { name: "fleet", run: fleet, about: "bare hosts to all layers with many workers, once; resets the sandbox" },
];
