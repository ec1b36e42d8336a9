import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { parseSite } from "../../config/parse";
import type { Overrides, Site } from "../../config/site";
import { mergeOverrides } from "../../lib/merge";

export const LAB_FILE = join(__dirname, "../../Pulumi.lab.yaml");

/** Without the salt that the README's `pulumi stack init lab` adds: tests append keys, and have their own passphrase. */
export const LAB_TEXT = readFileSync(LAB_FILE, "utf8").replace(/^encryptionsalt: .*\n/m, "");

const LAB_JSON = JSON.stringify(parse(LAB_TEXT));

/** A fresh copy of the lab stack's keys, without their prefix. */
export function labRaw(): Record<string, unknown> {
  const { config } = JSON.parse(LAB_JSON);
  return Object.fromEntries(Object.entries(config).map(([key, value]) => [key.replace("gpuplane:", ""), value]));
}

export function labSite(): Site {
  return parseSite(labRaw());
}

/** The lab with `overrides` merged in: a list replaces the lab's, and null takes a key out. */
export function rawWith(overrides: Overrides): Record<string, unknown> {
  return mergeOverrides(labRaw(), overrides);
}

export function siteWith(overrides: Overrides): Site {
  return parseSite(rawWith(overrides));
}

/** The lab's `nodes`, with changes merged into those that are named. */
export function labNodes(changes: Record<string, Overrides> = {}): Record<string, unknown>[] {
  return (labRaw().nodes as { name: string }[]).map((node) => mergeOverrides(node, changes[node.name] ?? {}));
}
