// Each flag of `init` that goes into the stack file. The values are judged by the stack file's own parser.
import { readFileSync } from "node:fs";
import { parse } from "yaml";

export type Key = readonly string[];
export type Entry = readonly [Key, unknown];

export interface Setting {
  readonly flag: string;
  /** How a value looks. Absent for a switch. */
  readonly value?: string;
  readonly about: string;
  /** What it sets, to tell which flag a problem belongs to. */
  readonly key?: Key;
  /** Default: the text itself, at `key`. */
  readonly entries?: (text: string) => Entry[];
  readonly many?: boolean;
  readonly required?: boolean;
  /** Whether a terminal asks for it: always, or once this other flag has a value. */
  readonly asked?: true | string;
}

const NODE_KEYS: Readonly<Record<string, (text: string) => Entry>> = {
  gpu: (text) => [["gpu", "model"], text],
  split: (text) => [["gpu", "splitCount"], numeric(text)],
  rdma: (text) => [["rdma", "vendor"], text],
  "host-key": (text) => [["hostKey"], text],
};

/** Anything else stays text, for the parser to refuse. */
function numeric(text: string): number | string {
  return /^\d+$/.test(text) ? Number(text) : text;
}

function halves(text: string, separator: string, form: string): [string, string] {
  const at = text.indexOf(separator);
  if (at < 1) throw new Error(`write ${form}.`);
  return [text.slice(0, at).trim(), text.slice(at + 1).trim()];
}

/** An entry at `["nodes", ""]` starts a new node, and `["nodes", "-1"]` is the latest. */
function node(role: string): (text: string) => Entry[] {
  return (text) => {
    const [first = "", ...rest] = text.split(",");
    const [name, address] = halves(first, "=", "NAME=ADDRESS, such as node1=10.0.0.11");
    const details = rest.map((part): Entry => {
      const form = `one of ${Object.keys(NODE_KEYS).join("=, ")}= after each comma`;
      const [word, value] = halves(part, "=", form);
      const entry = Object.hasOwn(NODE_KEYS, word) ? NODE_KEYS[word]?.(value) : undefined;
      if (!entry) throw new Error(`write ${form}.`);
      return [["nodes", "-1", ...entry[0]], entry[1]];
    });
    return [[["nodes", ""], { name, address, role }], ...details];
  };
}

function converted(key: Key, convert: (text: string) => unknown): Pick<Setting, "key" | "entries"> {
  return { key, entries: (text) => [[key, convert(text)]] };
}

const list = (text: string): string[] => text.split(",").map((word) => word.trim());

function bastion(text: string): object {
  const [, user, address = text, port] = /^(?:(.+)@)?([^@:]+)(?::(.+))?$/.exec(text) ?? [];
  return { address, ...(user && { user }), ...(port && { port: numeric(port) }) };
}

function pool(text: string): object {
  const [start, stop] = halves(text, "-", "FIRST-LAST, such as 10.0.0.201-10.0.0.239");
  return { start, stop };
}

function anyKey(text: string): Entry[] {
  const [path, value] = halves(text, "=", "KEY=VALUE, such as os.firewall=keep");
  const key = path.replace(/^gpuplane:/, "").split(".");
  if (key.includes("")) throw new Error("write the key's parts with one dot between.");
  return [[key, parse(value)]];
}

export const SETTINGS: readonly Setting[] = [
  { flag: "--name", value: "name", about: "the cluster's name", key: ["cluster", "name"], asked: true },
  {
    flag: "--subnet",
    value: "cidr",
    about: "the network that the machines share",
    key: ["network", "subnet"],
    required: true,
  },
  {
    flag: "--api-address",
    value: "address",
    about: "a free address in it, for the API",
    key: ["cluster", "apiAddress"],
    required: true,
  },
  {
    flag: "--control-plane",
    value: "name=address",
    about: "a control plane, which takes a worker's details too",
    key: ["nodes"],
    entries: node("control-plane"),
    many: true,
    required: true,
  },
  {
    flag: "--worker",
    value: "name=address",
    about: "a worker, with any of ,gpu=MODEL ,split=COUNT ,rdma=PCI-VENDOR ,host-key=KEY",
    key: ["nodes"],
    entries: node("worker"),
    many: true,
    asked: true,
  },
  { flag: "--ssh-user", value: "user", about: "the login, if not root", key: ["ssh", "user"], asked: true },
  { flag: "--ssh-port", value: "port", about: "the SSH port, if not 22", ...converted(["ssh", "port"], numeric) },
  {
    flag: "--bastion",
    value: "user@host:port",
    about: "the host to reach them through",
    ...converted(["ssh", "bastion"], bastion),
  },
  {
    flag: "--accept-new-host-keys",
    about: "trust hosts that known_hosts lacks",
    ...converted(["ssh", "acceptNewHostKeys"], () => true),
  },
  {
    flag: "--dns",
    value: "list",
    about: "the DNS servers, if the site has any",
    ...converted(["network", "dnsServers"], list),
    asked: true,
  },
  { flag: "--ntp", value: "list", about: "time servers", ...converted(["network", "ntpServers"], list) },
  {
    flag: "--mirror-url",
    value: "url",
    about: "the mirror, where the hosts have no internet",
    key: ["mirror", "url"],
    asked: true,
  },
  {
    flag: "--mirror-address",
    value: "address",
    about: "the mirror's address, where no DNS has it",
    key: ["mirror", "address"],
    asked: "--mirror-url",
  },
  {
    flag: "--mirror-ca",
    value: "file",
    about: "the certificate of the mirror's CA",
    ...converted(["mirror", "caCertificate"], (file) => readFileSync(file, "utf8")),
    asked: "--mirror-url",
  },
  {
    flag: "--pool",
    value: "first-last",
    about: "free addresses for LoadBalancer Services",
    ...converted(["loadBalancer"], pool),
    asked: true,
  },
  {
    flag: "--gateway",
    value: "address",
    about: "a free address for the HTTPS Gateway",
    key: ["gateway", "address"],
    asked: true,
  },
  {
    flag: "--domain",
    value: "name",
    about: "the Gateway's domain, if not k8s.internal",
    key: ["gateway", "domain"],
    asked: "--gateway",
  },
  { flag: "--gpu-mode", value: "mode", about: "hami to share cards, or whole", key: ["gpu", "mode"] },
  { flag: "--set", value: "key=yaml", about: "any other key, such as os.firewall=keep", entries: anyKey, many: true },
];
