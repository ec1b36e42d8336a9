// What is measured, and every target.

export interface Measure {
  readonly name: string;
  readonly unit: "s" | "ms" | "MB" | "bytes" | "";
  /** The median must stay under this. */
  readonly under?: number;
  /** The median is divided by that of another measure, and the ratio must be at most `atMost`. */
  readonly against?: { readonly measure: Measure; readonly short: string; readonly atMost?: number };
}

export const BASELINE: Measure = { name: "baseline B", unit: "s" };

function inBaselines(name: string, atMost?: number): Measure {
  return { name, unit: "s", against: { measure: BASELINE, short: "B", atMost } };
}

export const JOINED = inBaselines("five bare hosts to five joined nodes", 1.25);
export const JOINED_WITH_LAYERS = inBaselines("the same with all layers on");
export const ALL_LAYERS = inBaselines("five bare hosts to all layers", 2);
export const ADD_WORKER = inBaselines("adding one worker", 0.45);
export const DISTURBED: Measure = {
  name: "steps on other workers beyond the hosts file, all rounds",
  unit: "",
  under: 1,
};
export const STATE_GROWTH: Measure = { name: "state's growth with one worker", unit: "bytes" };

export const MINOR_UPGRADE = inBaselines("a minor upgrade of five nodes", 6);
export const REJOIN = inBaselines("removing a worker and joining it again", 2.5);
export const REPLACEMENT = inBaselines("replacing a dead control plane", 3);
export const OUTAGE: Measure = { ...inBaselines("the API's outage when the VIP's holder dies"), under: 5 };
export const FALSE_MOVES: Measure = { name: "moves of the VIP while a worker leaves and joins", unit: "", under: 1 };

export function fleetInstall(workers: number): Measure {
  const against = { measure: ALL_LAYERS, short: "× five nodes", atMost: workers === 20 ? 3 : undefined };
  return { name: `bare hosts to all layers, ${workers} workers`, unit: "s", against };
}

export function idleUp(nodes: number): Measure {
  return inBaselines(`up with nothing to do, ${nodes} nodes`, nodes === 5 ? 0.1 : undefined);
}

export function stateSize(nodes: number): Measure {
  return { name: `state file, ${nodes} nodes`, unit: "bytes", under: nodes === 5 ? 1e6 : undefined };
}

export const EMPTY_NODE: Measure = { name: "an empty node run", unit: "ms" };

export function cliTime(command: string): Measure {
  return { name: `gpuplane ${command}`, unit: "ms", against: { measure: EMPTY_NODE, short: "× node", atMost: 10 } };
}

export function previewMeasures(nodes: number, checkpoints: boolean): Record<"time" | "tree" | "largest", Measure> {
  const name = `offline first preview, ${nodes} nodes${checkpoints ? ", with checkpoints" : ""}`;
  const hasTargets = nodes === 500;
  const against = hasTargets
    ? { measure: previewMeasures(50, checkpoints).time, short: "× 50 nodes", atMost: 10 }
    : undefined;
  return {
    time: { name, unit: "s", against },
    tree: { name: `${name}: memory of all processes`, unit: "MB", under: hasTargets ? 1000 : undefined },
    largest: { name: `${name}: memory of the largest`, unit: "MB" },
  };
}
