import { execFileSync } from "node:child_process";
import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { StandInArtifacts } from "../images/spec";
import { CILIUM_VERSION, goBuild } from "../programs/go";
import { addBusybox, addFolders, addHostProgram } from "../stand-ins/cluster/packaging/binary-layers";
import { packChart } from "../stand-ins/cluster/packaging/charts";
import { copyInto, writeInto } from "../stand-ins/cluster/packaging/files";
import { stage } from "../support/files";
import { agentTools } from "./debian";

/** Each by its place in Cilium's own image, with the name that Go gives it. */
const PROGRAMS = {
  "usr/bin/cilium-agent": "daemon",
  "usr/bin/cilium-dbg": "cilium-dbg",
  "usr/bin/cilium-health": "cilium-health",
  "usr/bin/cilium-health-responder": "responder",
  "usr/bin/cilium-mount": "mount",
  "usr/bin/cilium-sysctlfix": "sysctlfix",
  "opt/cni/bin/cilium-cni": "cilium-cni",
};
const SCRIPTS = {
  "init-container.sh": "images/cilium",
  "install-plugin.sh": "plugins/cilium-cni",
  "cni-uninstall.sh": "plugins/cilium-cni",
};
const TOOLS = "bash flock nsenter mount ip tc ipset modprobe bpftool xtables-nft-multi clang-19".split(" ");
const XTABLES = "usr/lib/x86_64-linux-gnu/xtables";

function runtimeLayer(layer: string, tools: string, source: string): string {
  addFolders(layer);
  for (const name of TOOLS) addHostProgram(layer, tools, name);
  copyInto(layer, "usr/bin/clang", join(__dirname, "patient-clang.sh"));
  for (const name of ["iptables", "ip6tables"].flatMap((name) => [name, `${name}-save`, `${name}-restore`])) {
    symlinkSync("xtables-nft-multi", join(layer, "usr/bin", name));
  }
  cpSync(join(tools, XTABLES), join(layer, XTABLES), { recursive: true, verbatimSymlinks: true });
  addBusybox(layer, tools);
  cpSync(join(source, "bpf"), join(layer, "var/lib/cilium/bpf"), {
    recursive: true,
    filter: (path) => !path.endsWith("tests"),
  });
  for (const [name, folder] of Object.entries(SCRIPTS)) copyInto(layer, name, join(source, folder, name));
  writeInto(layer, "etc/group", "root:x:0:\ncilium:x:1000:\n");
  execFileSync("chmod", ["-R", "u=rwX,go=rX", layer]);
  return layer;
}

/** The real chart as it is in Cilium's source, and the images of its agent and relay. */
export async function realCilium(source: string, workDir: string): Promise<StandInArtifacts> {
  const [built, tools] = await Promise.all([goBuild("cilium-agent"), agentTools()]);
  const programs = Object.entries(PROGRAMS).map(([path, name]) => [path, join(built, name)] as const);
  const agent = [
    runtimeLayer(join(workDir, "runtime"), tools, source),
    await stage(join(workDir, "agent"), Object.fromEntries(programs)),
  ];
  const relay = await stage(join(workDir, "relay"), { "usr/bin/hubble-relay": join(built, "hubble-relay") });
  const image = (name: string): string[] => [`quay.io/cilium/${name}:v${CILIUM_VERSION}`];
  return {
    images: [
      { references: image("cilium"), layers: agent, entrypoint: [] },
      { references: image("hubble-relay"), layers: [relay], entrypoint: [], env: ["GOPS_CONFIG_DIR=/tmp"] },
    ],
    bundleFiles: Object.fromEntries([packChart(workDir, join(source, "install/kubernetes"), "cilium")]),
  };
}
