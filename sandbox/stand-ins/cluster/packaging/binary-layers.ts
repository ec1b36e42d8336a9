import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { copyInto, writeInto } from "./files";

function libraryPaths(lddOutput: string): string[] {
  return [...lddOutput.matchAll(/(\/\S+) \(0x/g)].flatMap((match) => match[1] ?? []);
}

function inRootfs(rootfs: string, ...command: string[]): string {
  const env = { PATH: "/usr/sbin:/usr/bin:/sbin:/bin" };
  return execFileSync("chroot", [rootfs, ...command], { encoding: "utf8", env });
}

/** Copies a program of the hosts' root file system, with its libraries. */
function addHostProgram(layer: string, rootfs: string, name: string): void {
  const path = inRootfs(rootfs, "sh", "-c", 'command -v "$0"', name).trim();
  const onDisk = (file: string): string => join(rootfs, inRootfs(rootfs, "readlink", "-f", file).trim());
  copyInto(layer, `usr/bin/${name}`, onDisk(path));
  for (const library of libraryPaths(inRootfs(rootfs, "env", "LD_TRACE_LOADED_OBJECTS=1", path))) {
    copyInto(layer, library.replace(/^(\/usr)?/, "usr"), onDisk(library));
  }
}

/** Copies a program of this machine. It brings its own loader and libc, which may be newer than the hosts'. */
function addMachineProgram(layer: string, name: string, path: string): void {
  const libraries = libraryPaths(spawnSync("ldd", [path], { encoding: "utf8" }).stdout);
  const loader = libraries.map((library) => basename(library)).find((file) => file.startsWith("ld-"));
  if (!loader) {
    copyInto(layer, `usr/bin/${name}`, path);
    return;
  }
  const home = `/opt/${name}`;
  for (const library of libraries) copyInto(layer, `${home}/${basename(library)}`, library);
  copyInto(layer, `${home}/${name}`, path);
  const launcher = `#!/bin/sh\nexec ${home}/${loader} --library-path ${home} ${home}/${name} "$@"\n`;
  writeInto(layer, `usr/bin/${name}`, launcher, 0o755);
}

/** Node, Busybox and ip. */
export function buildBaseLayer(layer: string, rootfs: string): string {
  for (const folder of ["usr/bin", "usr/lib", "usr/lib64", "tmp", "run", "var"]) {
    mkdirSync(join(layer, folder), { recursive: true });
  }
  for (const folder of ["bin", "lib", "lib64"]) symlinkSync(`usr/${folder}`, join(layer, folder));
  symlinkSync("../run", join(layer, "var/run"));
  writeInto(layer, "etc/nsswitch.conf", "hosts: files dns\n");
  writeInto(layer, "etc/passwd", "root:x:0:0::/:/bin/sh\n");
  addMachineProgram(layer, "node", process.execPath);
  for (const name of ["busybox", "ip"]) addHostProgram(layer, rootfs, name);
  for (const applet of inRootfs(rootfs, "busybox", "--list").trim().split("\n")) {
    const link = join(layer, "usr/bin", applet);
    if (!existsSync(link)) symlinkSync("busybox", link);
  }
  return layer;
}

/** What only Cilium's agent needs. */
export function buildKubeProxyLayer(layer: string, rootfs: string, kubeProxy: string): string {
  addMachineProgram(layer, "kube-proxy", kubeProxy);
  addHostProgram(layer, rootfs, "nft");
  // Without it nft lists protocols by number, and a restarted kube-proxy deletes every Service's rule as unknown.
  writeInto(layer, "etc/protocols", "tcp 6 TCP\nudp 17 UDP\nsctp 132 SCTP\n");
  return layer;
}

export function buildKubeVipLayer(layer: string, kubeVip: string): string {
  addMachineProgram(layer, "kube-vip", kubeVip);
  return layer;
}
