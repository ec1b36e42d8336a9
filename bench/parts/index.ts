import type { Context } from "../context";
import { cli } from "./cli";
import { noOp, oneUp, state } from "./cluster";
import { baseline, install } from "./install";
import { preview } from "./preview";
import { addWorker, fleet } from "./workers";

export interface Part {
  readonly name: string;
  readonly about: string;
  readonly run: (context: Context) => void | Promise<void>;
  readonly onRequest?: boolean;
}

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
  { name: "fleet", run: fleet, about: "many more workers in one up, then no-op", onRequest: true },
];
