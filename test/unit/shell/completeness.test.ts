import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { nodeStep, turnStep } from "../../../hosts/maintenance/steps";
import { INTENTS } from "../../../hosts/plan/intent";
import { forgetNodeStep, releaseNodeStep, ticketStep } from "../../../hosts/steps/cluster";
import { SNAPSHOT_STEP, stepDownStep } from "../../../hosts/steps/control-plane";
import { hostSteps, KUBECONFIG_STEP, retireStep } from "../../../hosts/steps/host";
import { stageStep } from "../../../hosts/steps/programs";
import { shellSource, stepScript, withNeeds } from "../../../hosts/steps/step";
import { labSite } from "../../support/sites";

// A step is put together from libraries, and bash finds one missing only on the rare path that needs it.
const SHELL = join(__dirname, "../../../hosts/shell");
const FUNCTION = /^(\w+)\(\) \{(?: .*\}$|\n[^]*?^\}$)/gm;
const BASHS_OWN = ["BASH_REMATCH", "BASH_COMMAND", "FUNCNAME", "SECONDS", "RANDOM", "EUID", "PATH"];
/** From awk and os-release, and the lists of downloads, of which a step has only its own. */
const OTHERS = ["NF", "ID", "RUNTIME_FILES", "KUBERNETES_FILES", "CRD_FILES"];

const bodiesIn = (script: string) => new Map([...script.matchAll(FUNCTION)].map(([body, name]) => [name, body]));
const everyFunction = new Set(
  readdirSync(SHELL, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".sh"))
    .flatMap((file) => [...bodiesIn(readFileSync(join(SHELL, file), "utf8")).keys()])
    // A plain word may be part of a message.
    .filter((name) => name.includes("_") || name === "kube"),
);

/** The functions and variables that can be reached from `main`, and that the script lacks. */
function missingIn(script: string) {
  const bodies = bodiesIn(script);
  const reached = new Set(["run_step"]);
  const missing = new Set<string>();
  for (const name of reached) {
    const body = bodies.get(name)!;
    for (const word of body.match(/(?<![-\w$/{.])[a-z_]+(?![-\w=/])/g) ?? []) {
      if (bodies.has(word)) reached.add(word);
      else if (everyFunction.has(word)) missing.add(word);
    }
    for (const [, variable] of body.matchAll(/\$\{?[#!]?([A-Z][A-Z0-9_]+)\b(?!(?:\[[*@]\])?:[-+])/g)) {
      if (![...BASHS_OWN, ...OTHERS].includes(variable) && !new RegExp(`\\b${variable}\\+?=`).test(script))
        missing.add(variable);
    }
  }
  return [...missing];
}

const site = labSite();
const steps = ["k8s-cp1", "gpu-b300"].flatMap((name) => {
  const node = site.nodes.find((each) => each.name === name)!;
  return [
    ...Object.values(hostSteps(site, node)),
    stageStep(site, node),
    stepDownStep(site, node),
    ticketStep(node),
    releaseNodeStep(site, node),
    forgetNodeStep(node),
  ].map((step) => [`${step.name} on ${name}`, step] as const);
});

test.each([...steps, ...[SNAPSHOT_STEP, KUBECONFIG_STEP, retireStep(site)].map((step) => [step.name, step] as const)])(
  "%s has every function and variable that it can reach",
  (name, step) => {
    // Only a control plane takes the branches that name its image.
    const absent = name.endsWith("gpu-b300") ? { KUBE_VIP_IMAGE: "" } : {};
    expect(missingIn(stepScript(step, { TICKET: "", ...absent }))).toEqual([]);
  },
);

test("so has each part of a maintenance", () => {
  const node = site.nodes[0]!;
  const parts = [
    ...(["judge", "open_maintenance", "take_out", "run_command", "reboot_host", "put_back", "abandon"] as const).map(
      (action) => nodeStep(site, node, action, { nodes: [node], timeout: 1 }, "a"),
    ),
    ...(["tell_holder", "begin_turn", "finish_turn"] as const).map((action) => turnStep(node, action, "a")),
  ];
  const calling = (step) => stepScript(step).replace('"$ACTION"', step.parameters.ACTION);
  expect(parts.flatMap((step) => missingIn(calling(step)))).toEqual([]);
});

test("a library that is left out is noticed", () => {
  const step = hostSteps(
    site,
    site.nodes.find(({ name }) => name === "k8s-cp1")!,
  )["control-plane"]!;
  const without = (source: string) => stepScript({ ...step, sources: step.sources.filter((each) => each !== source) });
  expect(missingIn(without("lib/programs"))).toEqual(["PREPARED"]);
  expect(missingIn(without("lib/vip"))).toContain("hand_over_the_address");
});

// curl finds root's .curlrc whatever HOME is, and the Rust coreutils' plain sync flushes every file system.
test.each([/\bcurl -(?!-disable)/, /(?<![-_\w])sync "/, /kubeadm token create (?!--kubeconfig)/])(
  "no script has %s",
  (pattern) => {
    const files = readdirSync(SHELL, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".sh"));
    expect(files.filter((file) => pattern.test(readFileSync(join(SHELL, file), "utf8")))).toEqual([]);
  },
);

test("the scripts test for no intent that the plan cannot give, and only through intent_is", () => {
  const files = readdirSync(SHELL, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".sh"));
  const code = files.map((file) => readFileSync(join(SHELL, file), "utf8")).join("");
  const tested = [...code.matchAll(/\b(?:intent_is|is_granted|claim_grant) ([-a-z]+)/g)].map(([, word]) => word);
  expect(new Set(tested)).toEqual(new Set(INTENTS.slice(INTENTS.indexOf("init"))));
  expect(code.match(/\$REVISION == \S+-\*/g)).toEqual(['$REVISION == "$1"-*']);
});

test("each file declares all that it calls", () => {
  const names = readdirSync(SHELL, { recursive: true, encoding: "utf8" }).flatMap(
    (file) => /^(.*)\.sh$/.exec(file)?.[1] ?? [],
  );
  const undeclared = names.flatMap((name) => {
    const defined = bodiesIn(shellSource(["lib/run", ...withNeeds(name)]));
    const words = new Set(shellSource([name]).match(/(?<![-\w$/{.])[a-z_]+(?![-\w=/])/g));
    return [...words].filter((word) => everyFunction.has(word) && !defined.has(word)).map((word) => `${name}: ${word}`);
  });
  // The step takes these from the file for the node's role.
  expect(undeclared.sort()).toEqual(["host/kubelet: before_new_kubelet", "host/kubelet: before_start"]);
});
