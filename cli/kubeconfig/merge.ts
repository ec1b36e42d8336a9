import { X509Certificate } from "node:crypto";
import { parseDocument } from "yaml";
import { z } from "zod";
import { parseJson } from "../../lib/merge";

const fields = z.record(z.string(), z.unknown());
const entries = z
  .array(z.object({ name: z.string(), cluster: fields.nullish(), user: fields.nullish(), context: fields.nullish() }))
  .nullish();
const kubeconfig = z.object({
  kind: z.literal("Config").optional(),
  clusters: entries,
  users: entries,
  contexts: entries,
  "current-context": z.string().nullish(),
});

type Fields = z.infer<typeof fields>;
type Kubeconfig = z.infer<typeof kubeconfig>;

const KINDS = ["cluster", "user", "context"] as const;
type Kind = (typeof KINDS)[number];

export type Entries = Readonly<Record<Kind, { readonly name: string; readonly value: Fields }>>;

// No message quotes the file, which holds keys.
function read(text: string, file: string): Kubeconfig {
  const document = parseDocument(text);
  const [error] = document.errors;
  const content: unknown = error ? undefined : (document.toJS() ?? {});
  const parsed = kubeconfig.safeParse(content);
  if (parsed.success && (Object.keys(parsed.data).length > 0 || Object.keys(content ?? {}).length === 0))
    return parsed.data;
  const fault = error ? `is not valid YAML at line ${error.linePos?.[0].line ?? 1}` : "is not a kubeconfig";
  throw new Error(`${file} ${fault}, so nothing was written. Fix it, or name another file with --out.`);
}

/** kubeadm calls every cluster `kubernetes`, so its entries get the site's name. */
export function entriesFrom(adminConf: string, name: string): Entries {
  const { clusters, users } = read(adminConf, "The control plane's admin.conf");
  const [cluster, user] = [clusters?.[0]?.cluster, users?.[0]?.user];
  if (!cluster || !user) throw new Error("The control plane's admin.conf lacks a cluster or a user. Run `pulumi up`.");
  return {
    cluster: { name, value: cluster },
    user: { name: `${name}-admin`, value: user },
    context: { name, value: { cluster: name, user: `${name}-admin` } },
  };
}

/** One person's token, with the cluster of the administrator's entries and nothing else of them. */
export function entriesOfUser({ cluster }: Entries, user: string, token: string, namespace?: string): Entries {
  const name = `${user}@${cluster.name}`;
  return {
    cluster,
    user: { name, value: { token } },
    context: { name, value: { cluster: cluster.name, user: name, ...(namespace && { namespace }) } },
  };
}

const claims = z.object({ sub: z.string(), exp: z.number() });

/** Unverified. */
export function claimsOf(token: unknown): z.infer<typeof claims> | undefined {
  return claims.safeParse(parseJson(Buffer.from(String(token).split(".")[1] ?? "", "base64url"))).data;
}

function certificateIn(value: Fields, key: string): X509Certificate | undefined {
  try {
    return new X509Certificate(Buffer.from(String(value[key]), "base64"));
  } catch {
    return undefined;
  }
}

/** Whether an entry of our name stands for the same thing: the same CA, the same user under it, the same pair. */
function isSame(kind: Kind, theirs: Fields, ours: Entries): boolean {
  if (kind === "context") return theirs.cluster === ours.cluster.name && theirs.user === ours.user.name;
  const authority = certificateIn(ours.cluster.value, "certificate-authority-data");
  if (!authority) return false;
  if (kind === "cluster")
    return certificateIn(theirs, "certificate-authority-data")?.publicKey.equals(authority.publicKey) === true;
  if (ours.user.value.token) return claimsOf(theirs.token)?.sub === claimsOf(ours.user.value.token)?.sub;
  const [old, fresh] = [theirs, ours.user.value].map((user) => certificateIn(user, "client-certificate-data"));
  return old !== undefined && old.subject === fresh?.subject && old.verify(authority.publicKey);
}

/** The entries of our names in `text` that are somebody else's. */
export function clashes(text: string, file: string, ours: Entries): string[] {
  const config = read(text, file);
  return KINDS.filter((kind) =>
    config[`${kind}s`]?.some((entry) => entry.name === ours[kind].name && !isSame(kind, entry[kind] ?? {}, ours)),
  ).map((kind) => `the ${kind} "${ours[kind].name}" in ${file}`);
}

export function currentContext(text: string, file: string): string | undefined {
  return read(text, file)["current-context"] || undefined;
}

/**
 * Other entries and comments stay. So does what the user has set on ours, such as a namespace, a proxy or a tunnel's
 * address. An entry that clashes is replaced, so ask `clashes` first.
 */
export function merge(text: string, file: string, ours: Entries, use: boolean): string {
  const config = read(text, file);
  const document = parseDocument(
    Object.keys(config).length > 0 ? text : `${/^\s*#/.test(text) ? `${text}\n` : ""}apiVersion: v1\nkind: Config\n`,
  );
  for (const kind of KINDS) {
    const { name, value } = ours[kind];
    const list = `${kind}s` as const;
    const index = config[list]?.findIndex((entry) => entry.name === name) ?? -1;
    const theirs = config[list]?.[index]?.[kind];
    const entry = { name, [kind]: value };
    if (index < 0 && !config[list]?.length) document.set(list, document.createNode([entry]));
    else if (index < 0) document.addIn([list], document.createNode(entry));
    else if (theirs && isSame(kind, theirs, ours)) {
      for (const key of Object.keys(value).filter((each) => each.endsWith("-data") || each === "token"))
        document.setIn([list, index, kind, key], value[key]);
    } else document.setIn([list, index], document.createNode(entry));
  }
  if (use) document.set("current-context", ours.context.name);
  // kubectl reads YAML 1.1, in which a bare `no` is not a name.
  return document.toString({
    lineWidth: 0,
    indentSeq: false,
    defaultKeyType: "PLAIN",
    defaultStringType: "QUOTE_DOUBLE",
  });
}
