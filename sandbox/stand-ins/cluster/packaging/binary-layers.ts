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
export function addHostProgram(layer: string, rootfs: string, name: string, target: string = `usr/bin/${name}`): void {
  const path = inRootfs(rootfs, "sh", "-c", 'command -v "$0"', name).trim();
  const onDisk = (file: string): string => join(rootfs, inRootfs(rootfs, "readlink", "-f", file).trim());
  copyInto(layer, target, onDisk(path));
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

export function addFolders(layer: string): void {
  for (const folder of ["usr/bin", "usr/lib", "usr/lib64", "tmp", "run", "var"]) {
    mkdirSync(join(layer, folder), { recursive: true });
  }
  for (const folder of ["bin", "lib", "lib64"]) symlinkSync(`usr/${folder}`, join(layer, folder));
  symlinkSync("../run", join(layer, "var/run"));
  writeInto(layer, "etc/nsswitch.conf", "hosts: files dns\n");
}

/** Comes last: an applet takes only a name that no real program has. */
export function addBusybox(layer: string, rootfs: string): void {
  addHostProgram(layer, rootfs, "busybox");
  for (const applet of inRootfs(rootfs, "busybox", "--list").trim().split("\n")) {
    const link = join(layer, "usr/bin", applet);
    if (!existsSync(link)) symlinkSync("busybox", link);
  }
}

/** Node, Busybox and ip. */
export function buildBaseLayer(layer: string, rootfs: string): string {
  addFolders(layer);
  writeInto(layer, "etc/passwd", "root:x:0:0::/:/bin/sh\n");
  addMachineProgram(layer, "node", process.execPath);
  addHostProgram(layer, rootfs, "ip");
  addBusybox(layer, rootfs);
  return layer;
}

/** A whole image for workspaces: Debian's own sshd, shells, accounts and login profile, with Busybox for the rest. */
export function buildSshdLayer(layer: string, rootfs: string): string {
  addFolders(layer);
  mkdirSync(join(layer, "root"));
  mkdirSync(join(layer, "home"));
  for (const name of ["sh", "bash", "run-parts", "ssh-keygen"]) addHostProgram(layer, rootfs, name);
  const helpers = ["sshd-session", "sshd-auth", "sftp-server"].map((name) => `/usr/lib/openssh/${name}`);
  for (const path of ["/usr/sbin/sshd", "/usr/sbin/chpasswd", "/usr/sbin/useradd", ...helpers]) {
    addHostProgram(layer, rootfs, path, path);
  }
  for (const name of ["passwd", "shadow", "group", "login.defs", "profile"]) {
    copyInto(layer, `etc/${name}`, join(rootfs, "etc", name), 0o644);
  }
  addBusybox(layer, rootfs);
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

/** Programs of this machine, each by its name in the image. */
export function buildProgramLayer(layer: string, programs: Readonly<Record<string, string>>): string {
  for (const [name, path] of Object.entries(programs)) addMachineProgram(layer, name, path);
  return layer;
}

/** The real installer of NVIDIA's toolkit. What it installs needs the driver, so each program is runc and each library empty. */
export function buildToolkitLayer(layer: string, installer: string): string {
  addMachineProgram(layer, "nvidia-ctk-installer", installer);
  const runtimes = ["", ".cdi", ".legacy", "-hook"].map((suffix) => `container-runtime${suffix}`);
  for (const name of ["ctk", "cdi-hook", "container-cli", ...runtimes]) {
    writeInto(layer, `artifacts/deb/usr/bin/nvidia-${name}`, '#!/bin/sh\nexec runc "$@"\n', 0o755);
  }
  for (const name of ["container", "container-go"])
    writeInto(layer, `artifacts/deb/usr/lib64/libnvidia-${name}.so.1`, "");
  // With no folder for it, the installer makes neither a CDI specification nor device files.
  writeInto(
    layer,
    "usr/bin/nvidia-toolkit",
    "#!/bin/sh\nexec nvidia-ctk-installer --toolkit-source-root=/artifacts/deb --cdi-output-dir=\n",
    0o755,
  );
  return layer;
}
