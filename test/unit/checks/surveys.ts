import type { Site } from "../../../config/site";
import { checkHosts, type SurveyedHost } from "../../../hosts/checks";
import type { Progress } from "../../../hosts/checks/host/catalog";
import { parseMachine } from "../../../hosts/survey/machine";
import { labSite } from "../../support/sites";

/** A survey's lines by key. An empty list takes the key out. */
export type Lines = Record<string, string | string[]>;
export type Change = { lines?: Lines; progress?: Progress; silent?: true };

export const LAB = labSite();
export const NOW = 1_800_000_000_000;
export const BARE = { prepared: false, joined: false };
export const PREPARED = { prepared: true, joined: false };
export const JOINED = { prepared: true, joined: true };

export const macOf = (address: string) => `02:00:00:00:00:${address.split(".")[3]!.padStart(2, "0")}`;

export function link(ifname: string, addresses: string[], more: object = {}) {
  const addr_info = addresses.map((cidr) => ({
    family: "inet",
    local: cidr.split("/")[0],
    prefixlen: Number(cidr.split("/")[1]),
  }));
  return { ifname, mtu: 1500, address: macOf(addresses.at(-1)?.split("/")[0] ?? "0.0.0.99"), addr_info, ...more };
}

export const interfaces = (...links: object[]) => ({ interfaces: JSON.stringify(links) });
export const routes = (...list: object[]) => ({ routes: JSON.stringify([{ dst: "default", dev: "eno1" }, ...list]) });
export const clock = (offsetMs: number) => ({
  "clock-start": `${NOW + 200 + offsetMs}`,
  "clock-end": `${NOW + 950 + offsetMs}`,
});

export function unit(id: string, state: string, fileState = "enabled") {
  return [`Id=${id}`, "LoadState=loaded", `ActiveState=${state}`, `UnitFileState=${fileState}`, ""];
}

export function disk(path: string, freeGib: number, options = "rw,relatime") {
  return `${path}\t/dev/sda2 ${Math.max(100, freeGib) * 2 ** 20} 1 ${freeGib * 2 ** 20} 50% /\t${options}`;
}

export const gpu = (address: string, device: string, driver = "nvidia") =>
  `${address}\t10de\t${device}\t030200\t${driver}\t\t`;
export const NVSWITCH = "0000:05:00.0\t10de\t22a3\t068000\tnvidia-nvswitch\t\t";
export const B300 = gpu("0001:19:00.0", "3182");
export const BROADCOM = "0000:e1:00.0\t14e4\t16d7\t020000\tbnxt_en\tens1f0np0\t";
export const PROPRIETARY = "NVRM version: NVIDIA UNIX x86_64 Kernel Module  580.95.05  Tue Sep 23 10:11:16 UTC 2025";

export function modules(changes: Record<string, string> = {}) {
  const usual = { overlay: "available", br_netfilter: "loaded", ib_umad: "loaded", bnxt_re: "available" };
  return { module: Object.entries({ ...usual, ...changes }).map((entry) => entry.join("\t")) };
}

function healthy({ name, address, gpu: card }: Site["nodes"][number]): Lines {
  return {
    ...clock(0),
    ...interfaces(
      link("lo", ["127.0.0.1/8"], { mtu: 65536, address: "00:00:00:00:00:00" }),
      link("eno1", [`${address}/24`]),
    ),
    ...routes({ dst: "192.168.222.0/24", dev: "eno1" }),
    ...modules(),
    "node-address": address,
    uname: "x86_64\t7.0.0-14-generic",
    cpus: "8",
    os: ['PRETTY_NAME="Ubuntu 26.04 LTS"', "ID=ubuntu", "ID_LIKE=debian"],
    memory: "MemTotal:       16000000 kB",
    "machine-id": `id-of-${name}`,
    "product-uuid": `uuid-of-${name}`,
    "cgroup-controllers": "cpuset cpu io memory hugetlb pids",
    systemd: "",
    attributes: "--------------e------- /etc/hosts",
    disk: ["/usr/local/bin", "/var/lib/containerd", "/var/lib/etcd"].map((path) => disk(path, 800)),
    "disk-latency": "40\t20",
    socket: 'tcp LISTEN 0 128 0.0.0.0:22 0.0.0.0:* users:(("sshd",pid=234,fd=6))',
    mirror: "0\t200|192.168.222.50|text/plain\t",
    ...(card && {
      pci: card.model === "b300" ? [B300, BROADCOM] : [gpu("0000:19:00.0", "2335"), NVSWITCH],
      "nvidia-module": "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.95.05  Release Build",
      "gpu-status": "0",
      gpu: `00000000:19:00.0, NVIDIA ${card.model.toUpperCase()}`,
      "fabric-status": "0",
      fabric: "Completed, Success",
      nvlsm: "",
      unit: unit("nvidia-fabricmanager.service", "active"),
    }),
  };
}

/** Healthy hosts but for `changes`, by node name; `*` is for all. */
export function surveyed(changes: Record<string, Change> = {}, site = LAB): SurveyedHost[] {
  return [...site.nodes, ...site.leavingNodes]
    .filter((node) => !changes[node.name]?.silent)
    .map((node) => {
      const [all, own] = [changes["*"], changes[node.name]];
      const stdout = Object.entries({ ...healthy(node), ...all?.lines, ...own?.lines })
        .flatMap(([key, rows]) => [rows].flat().map((row) => `${key}\t${row}\n`))
        .join("");
      const machine = parseMachine(stdout, { sentAt: NOW, receivedAt: NOW + 1000 });
      return { node, machine, progress: own?.progress ?? all?.progress ?? BARE };
    });
}

/** One line for each finding, to be matched as a whole list. */
export function check(changes: Record<string, Change>, site = LAB): string[] {
  return checkHosts(site, surveyed(changes, site)).map(
    ({ severity, id, nodes, found, remedy }) => `${severity} ${id} [${nodes.join(",")}] ${found} ${remedy}`,
  );
}

export function checkOne(lines: Lines, progress = BARE, site = LAB): string[] {
  return check({ "k8s-cp1": { lines, progress } }, site);
}

export const only = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));
