import { descend, isMapping, type Path, valueAt } from "../../../../lib/merge";
import { CONTAINERD_FOLDER } from "../../../changes/fields";
import { formatPath, problem, type Problem } from "../../../problems";
import type { Draft } from "../../../schema";
import { type Containerd, definitions } from "../../../upstream";
import { minorOf, within } from "../../../versions";
import { entries } from "../../rule";
import { enforce, type Guard, includes, is, isEmpty, oneOf } from "../guard";
import { misfits } from "../shape";

export const CONTAINERD_SOCKET = "/run/containerd/containerd.sock";

const ROOT = ["containerd", "config"];
const IMAGES = ["plugins", "io.containerd.cri.v1.images"];
const RUNTIME = ["plugins", "io.containerd.cri.v1.runtime"];
const MIRRORED =
  "images are routed to the mirror by the files in /etc/containerd/certs.d, which this would turn off. Use mirror.registries.";

function guards(stack: Draft): Guard[] {
  const runtimes = valueAt(stack, [...ROOT, ...RUNTIME, "containerd", "runtimes"]);
  return [
    {
      key: "version",
      why: "it must be the installed containerd's own, or NVIDIA's drop-in stops containerd. Remove it.",
    },
    {
      key: "imports",
      allows: includes(["/etc/containerd/conf.d/*.toml"]),
      why: "the NVIDIA runtime is configured in a drop-in. Include /etc/containerd/conf.d/*.toml.",
    },
    {
      key: "disabled_plugins",
      allows: (value) => !/\bcri\b/.test(JSON.stringify(value)),
      why: "the kubelet needs the CRI plugins. Take them off the list.",
    },
    ...["root", "state"].map((key) => ({
      key,
      allows: (value: unknown) => typeof value !== "string" || value.startsWith("/"),
      why: "containerd needs a folder's full path. Begin it with /.",
    })),
    ...[["grpc"], ["plugins", "io.containerd.server.v1.grpc"]].map((table) => ({
      key: [...table, "address"],
      allows: oneOf(null, CONTAINERD_SOCKET, `/var${CONTAINERD_SOCKET}`),
      why: `kubelet, crictl and NVIDIA's toolkit look for containerd at ${CONTAINERD_SOCKET}. Remove it.`,
    })),
    { key: [...IMAGES, "registry", "config_path"], allows: is("/etc/containerd/certs.d"), why: MIRRORED },
    { key: [...IMAGES, "registry", "mirrors"], allows: is(null), why: MIRRORED },
    {
      key: [...RUNTIME, "containerd", "runtimes", "runc", "options", "SystemdCgroup"],
      allows: is(true),
      why: "kubelet uses systemd's cgroups, and pods restart for ever under a runtime that does not. Remove it.",
    },
    {
      key: [...RUNTIME, "containerd", "default_runtime_name"],
      // NVIDIA's toolkit defines its runtimes in a drop-in, on GPU nodes only.
      applies: (stack.nodes ?? []).some((node) => !node?.gpu),
      allows: (value) =>
        value === null || value === "runc" || (typeof value === "string" && valueAt(runtimes, [value]) !== undefined),
      why: "no such runtime is defined on every node, so no pod would start. Define it under runtimes, or remove this.",
    },
  ];
}

export function* containerdOverrides(stack: Draft): Iterable<Problem> {
  yield* enforce(stack, ROOT, guards(stack));
  if ((stack.containerd?.config?.root ?? CONTAINERD_FOLDER) === CONTAINERD_FOLDER) return;
  for (const [index, { dataDir }] of entries(stack.nodes)) {
    const why = "containerd.config.root names another place for containerd's data. Remove one of the two.";
    if (dataDir) yield problem(["nodes", index, "dataDir"], dataDir, why);
  }
}

/** Where containerd 2 has what containerd 1 kept in its one CRI table. */
function newPlace({ config }: Containerd, path: Path): string | undefined {
  const key = String(path.at(-1));
  if (key === "registry" || key === "mirrors") return "Images are routed by mirror.registries: use that.";
  if (key === "sandbox_image") return `It is now ${formatPath([...IMAGES, "pinned_images", "sandbox"])}.`;
  const place = [IMAGES, RUNTIME, [...RUNTIME, "containerd"]].find((table) => valueAt(config, [...table, key]));
  return place && path[ROOT.length] === "plugins" ? `Move it to ${formatPath(place)}.` : undefined;
}

function* pluginsAreNamed(plugins: unknown, { pluginTypes }: Containerd): Iterable<Problem> {
  const tables = `"${IMAGES[1]}" or "${RUNTIME[1]}"`;
  for (const [name, table] of Object.entries(isMapping(plugins) ? plugins : {})) {
    const id = pluginTypes.flatMap((type) => (name.startsWith(`${type}.`) ? [name.slice(type.length + 1)] : []))[0];
    const isCri = /^io\.containerd\.cri\./.test(name);
    const exists = isCri ? [IMAGES[1], RUNTIME[1]].includes(name) : /^[-\w]+$|^io\.containerd\./.test(id ?? "");
    if (table === null || exists) continue;
    const remedy = `Write a plugin's whole name as one key, such as ${tables}, with its tables nested below it.`;
    yield problem(
      [...ROOT, "plugins", name],
      undefined,
      `containerd has no such plugin, and would not read it. ${remedy}`,
    );
  }
}

/** Config version 4 has these as plugins, and moves them there only from an older file. */
function* serversArePlugins(own: unknown): Iterable<Problem> {
  for (const [path, value] of descend(own)) {
    const [table = "", key = ""] = path.map(String);
    const moved = /^(grpc|ttrpc|metrics)$/.test(table) || (table === "debug" && /^(address|uid|gid)$/.test(key));
    if (path.length !== 2 || value === null || !moved) continue;
    const plugin = key === "grpc_histogram" ? "metrics.v1.grpc-prometheus" : `server.v1.${table}`;
    const place = [
      "plugins",
      `io.containerd.${plugin}${key.startsWith("tcp_") ? "-tcp" : ""}`,
      key.replace("tcp_", ""),
    ];
    yield problem([...ROOT, ...path], value, `from 2.3 containerd ignores it here. Move it to ${formatPath(place)}.`);
  }
}

export function* containerdKeysAreRead({ containerd, versions }: Draft): Iterable<Problem> {
  const own = containerd?.config ?? {};
  const minor = minorOf(versions?.containerd ?? "");
  const release = !isEmpty(own) && definitions("containerd")[minor];
  if (!release) return;
  yield* pluginsAreNamed(own.plugins, release);
  if (within(minor, ">=2.3")) yield* serversArePlugins(own);
  const remedyFor = (path: Path): string | undefined => newPlace(release, path);
  yield* misfits(own, release.config, ROOT, { program: `containerd ${minor}`, ignoresCase: true, remedyFor });
}
