import { chmod, mkdir, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { PAUSE_TAGS } from "../../config/versions";
import type { Programs } from "../programs/programs";
import { stage } from "../support/files";
import { architecture } from "../support/machine";
import { run } from "../support/process";
import type { ImageSpec } from "./spec";

const GLIBC = {
  amd64: { triplet: "x86_64-linux-gnu", loaderFolder: "lib64", loader: "ld-linux-x86-64.so.2" },
  arm64: { triplet: "aarch64-linux-gnu", loaderFolder: "lib", loader: "ld-linux-aarch64.so.1" },
}[architecture];
const GLIBC_LIBRARIES = ["libc.so.6", "libdl.so.2", "libm.so.6", "libpthread.so.0", "libresolv.so.2", "librt.so.1"];

/** conda-forge's and Debian's programs are dynamically linked. */
function libcLayer(folder: string, rootfs: string): Promise<string> {
  const source = (name: string): string => join(rootfs, "usr/lib", GLIBC.triplet, name);
  return stage(folder, {
    [join(GLIBC.loaderFolder, GLIBC.loader)]: source(GLIBC.loader),
    ...Object.fromEntries(GLIBC_LIBRARIES.map((name) => [join("lib", GLIBC.triplet, name), source(name)])),
  });
}

async function busyboxLayer(folder: string, busybox: string): Promise<string> {
  await stage(folder, { "bin/busybox": busybox });
  const applets = (await run([busybox, "--list"])).split("\n").filter((name) => name !== "" && name !== "busybox");
  for (const applet of applets) await symlink("busybox", join(folder, "bin", applet));
  for (const name of ["etc", "tmp"]) await mkdir(join(folder, name));
  await chmod(join(folder, "tmp"), 0o1777);
  await writeFile(join(folder, "etc/passwd"), "root:x:0:0::/:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n");
  return folder;
}

/** Every image that this kubeadm asks for, the pause images of the other supported ones, and Busybox. */
export async function kubernetesImages(programs: Programs, version: string, workDir: string): Promise<ImageSpec[]> {
  const libc = await libcLayer(join(workDir, "libc"), programs.rootfs);
  const busybox = await busyboxLayer(join(workDir, "busybox"), programs.path("busybox"));
  const listed = await run([programs.path("kubeadm"), "config", "images", "list", "--kubernetes-version", version]);
  const references = listed.trim().split("\n");
  const nameOf = (reference: string): string => reference.replace(/^.*\/|:.*$/g, "");

  const fromPrograms = async (reference: string): Promise<ImageSpec> => {
    const name = nameOf(reference);
    const held = name === "etcd" ? ["etcd", "etcdctl", "etcdutl"] : [name];
    const files = Object.fromEntries(held.map((program) => [`usr/local/bin/${program}`, programs.path(program)]));
    const layers = [libc, await stage(join(workDir, name), files)];
    return { references: [reference], layers, entrypoint: [`/usr/local/bin/${name}`] };
  };
  const pauses = Object.values(PAUSE_TAGS).map((tag) => `registry.k8s.io/pause:${tag}`);
  return [
    ...(await Promise.all(references.filter((reference) => nameOf(reference) !== "pause").map(fromPrograms))),
    {
      references: [...new Set([...pauses, ...references.filter((reference) => nameOf(reference) === "pause")])],
      layers: [busybox],
      // Before an upgrade, kubeadm runs it with -v, and waits for it to end.
      entrypoint: ["/bin/sh", "-c", '[ "$1" = -v ] || exec sleep 2147483647', "pause"],
    },
    {
      references: ["docker.io/library/busybox:latest", "docker.io/library/busybox:1.37.0"],
      layers: [busybox],
      entrypoint: [],
    },
  ];
}
