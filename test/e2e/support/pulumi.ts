import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { exec, execOk, paths, reset, spawn } from "../../../sandbox/api";

/** All that Pulumi has printed for this stack, for the search for secrets. It goes with the stack. */
export const TRANSCRIPT = join(paths.backend, "transcript.log");

const CHANGE = /^ *\S+ ?\S+: \((create|update|delete|replace|import)\).*\n(?: *\[id=.*\n)? *\[urn=.*::([^:\]]+)\]/gm;

export function start(...args) {
  const running = spawn(["pulumi", ...args, "--diff", "--non-interactive", "--color=never"]);
  const finished = running.result.then(({ status }) => {
    const output = running.output();
    appendFileSync(TRANSCRIPT, output);
    const changes = [...output.matchAll(CHANGE)].map(([, verb, name]) => `${verb} ${name}`);
    return { ok: status === 0, output, changes: [...new Set(changes)].sort() };
  });
  return { ...running, finished };
}

/** Without the diffs of scripts, in which any message of theirs could be found. */
export function messagesOf(output) {
  return [
    ...output.matchAll(
      /^ *(?:warning|error): [^]*?(?=^ *\S+ \S+: \((?:create|update|delete|same)\)|^Resources:|$(?![^]))/gm,
    ),
  ].join("");
}

async function expecting(ok, running) {
  const result = await running.finished;
  const messages = messagesOf(result.output);
  if (result.ok !== ok) throw new Error(`Pulumi ${ok ? "failed" : "succeeded"}:\n${messages.slice(-6000)}`);
  return { ...result, messages };
}

export const startUp = () => start("up", "--yes", "--skip-preview");
export const up = () => expecting(true, startUp());
export const failingUp = (running = startUp()) => expecting(false, running);
export const preview = () => expecting(true, start("preview"));
export const failingPreview = (...flags) => expecting(false, start("preview", ...flags));

export async function expectEmptyPreview() {
  const { ok, changes, output } = await start("preview", "--expect-no-changes").finished;
  expect(changes).toEqual([]);
  expect(ok ? "" : messagesOf(output)).toBe("");
}

export async function check() {
  const { status, stdout, stderr } = await exec(["gpuplane", "check", "--stack", "sandbox", "--json"]);
  if (!stdout) throw new Error(stderr);
  return { status, ...JSON.parse(stdout) };
}

/** `edit` gets the stack's keys without their prefix. Returns what undoes it. */
export function editStack(edit) {
  const before = readFileSync(paths.stackFile, "utf8");
  const file = parse(before);
  const config = Object.fromEntries(
    Object.entries(file.config).map(([key, value]) => [key.replace("gpuplane:", ""), value]),
  );
  edit(config);
  file.config = Object.fromEntries(Object.entries(config).map(([key, value]) => [`gpuplane:${key}`, value]));
  writeFileSync(paths.stackFile, stringify(file, { lineWidth: 0, version: "1.1" }));
  return () => writeFileSync(paths.stackFile, before);
}

export const nodeIn = (config, name) => config.nodes.find((node) => node.name === name);

export const setSecret = (key, value) => execOk(["pulumi", "config", "set", "--secret", key], { stdin: value });

export async function resourcesInState(...flags) {
  return JSON.parse(await execOk(["pulumi", "stack", "export", ...flags])).deployment.resources ?? [];
}

/** A five-node cluster, built only if the last file did not leave one. */
export async function ensureCluster() {
  const resources = await resourcesInState();
  const built = (name) => resources.some(({ urn }) => urn.endsWith(`::${name}`));
  if (built("guard") && built("cp3-membership") && built("gpu2-membership")) return;
  await reset();
  await up();
}
