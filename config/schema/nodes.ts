import * as is from "./formats";

const user = is.text("[A-Za-z_][-\\w.@]{0,63}", "write a login name of letters, digits and `_.@-`.");

const KEY_TYPE = "(?:ssh-ed25519|ssh-rsa|ecdsa-sha2-nistp(?:256|384|521))";
const KEY = `${KEY_TYPE}[ \\t]+[A-Za-z0-9+/]+={0,2}`;

/** A key begins with its own type, and each of its fields with that field's length. */
export function isWholeKey(key: string): boolean {
  const [type = "", base64 = ""] = key.split(" ");
  const blob = Buffer.from(base64, "base64");
  let [offset, fields] = [0, 0];
  for (; offset + 4 <= blob.length; fields++) offset += 4 + blob.readUInt32BE(offset);
  return fields > 1 && offset === blob.length && blob.toString("latin1", 4, 4 + type.length) === type;
}

/** Takes a line of a .pub file, of known_hosts or of ssh-keyscan, and keeps `type base64`. */
const hostKey = is
  .text(
    `\\s*(?:[^\\s@]\\S*[ \\t]+)?${KEY}(?:[ \\t].*)?\\s*`,
    "write the host's public key as in /etc/ssh/ssh_host_ed25519_key.pub: its type, a space and the key. A fingerprint is not enough.",
  )
  .overwrite((line) => (new RegExp(KEY).exec(line)?.[0] ?? line).replace(/\s+/, " "))
  .refine(isWholeKey, { error: "the key is cut short or is not of the type before it. Copy the whole line again." });

export const ssh = is
  .section({
    user: user.default("root").describe("The login on every node: root, or a user with sudo."),
    port: is.port.default(22).describe("The SSH port of every node."),
    bastion: is
      .section({
        address: is.host.describe("Its name or address."),
        port: is.port.default(22).describe("Its SSH port."),
        user: user.optional().describe("The login there. Default: `ssh.user`."),
        hostKey: hostKey.optional().describe("Its public host key. Default: the one in `ssh.knownHostsFile`."),
      })
      .optional()
      .describe("A host through which the nodes are reached."),
    knownHostsFile: is
      .text("[^\\x00-\\x1f\\x7f]+", "write a file's path, on one line.")
      .optional()
      .describe("Where host keys are looked up. Default: `~/.ssh/known_hosts`."),
    acceptNewHostKeys: is.flag.default(false).describe("Trusts the key of a host for which none is known."),
  })
  .prefault({})
  .describe("How the machines are reached.");

const taint = is.section({
  key: is.qualifiedName.describe("The taint's key."),
  value: is.labelValue.optional().describe("The taint's value."),
  effect: is
    .oneOf("NoSchedule", "PreferNoSchedule", "NoExecute")
    .describe("What happens to pods that do not tolerate it."),
});

const PATH = "write a folder's full path, such as /data, of letters, digits and `_.+@-`, with no `.` or `..` in it.";
/** The system's, those that are emptied at boot, and those that would be mounted on themselves. */
const NO_PLACE_FOR_DATA =
  /^\/(var\/lib$|(boot|dev|etc|proc|run|sys|tmp|var\/(run|tmp|lib\/(containerd|kubelet|etcd|gpuplane)))(\/|$))/;

const dataDir = is
  .text("(?=.{2,200}$)(?:/(?!\\.\\.?(?:/|$))[-\\w.+@]+)+/?", PATH)
  .overwrite((path) => path.replace(/\/$/, ""))
  .refine((path) => !NO_PLACE_FOR_DATA.test(path), {
    error: "this folder is the system's or Kubernetes' own. Name one on the data disk, such as /data.",
  });

export const node = is.section({
  name: is.nodeName.describe("The Node's name, and the host's."),
  address: is.address.describe("The host's address in `network.subnet`."),
  role: is.oneOf("control-plane", "worker").describe("A control plane also holds an etcd member."),
  state: is
    .oneOf("present", "offline", "absent", "lost")
    .default("present")
    .describe(
      "`offline` leaves an unreachable member alone. `absent` takes the node out of the cluster and resets it, and `lost` removes a dead one; delete its entry after that `up`.",
    ),
  hold: is.flag
    .default(false)
    .describe("Keeps the kubelet, containerd and runc that the node has, so that no upgrade drains it."),
  hostKey: hostKey.optional().describe("The host's public SSH key. Default: the one in `ssh.knownHostsFile`."),
  ssh: is
    .section({
      address: is.host.optional().describe("The name or address for SSH and the host key. Default: `address`."),
      user: user.optional().describe("Default: `ssh.user`."),
      port: is.port.optional().describe("Default: `ssh.port`."),
    })
    .prefault({})
    .describe("Where this node differs from the site's SSH settings."),
  labels: is.labels.describe("Labels for the Node."),
  taints: is.list(taint).default([]).describe("Taints for the Node. The GPU and RDMA components tolerate them."),
  schedulable: is.flag
    .optional()
    .describe("Whether a control plane runs ordinary pods. Default: only while the site has no worker."),
  kubelet: is.overrides.unwrap().optional().describe("KubeletConfiguration fields, merged over `cluster.kubelet`."),
  dataDir: dataDir
    .optional()
    .describe("A folder on the host for containerd's and kubelet's data. It cannot change on a member."),
  gpu: is
    .section({
      model: is.labelText.describe("A short name for the cards, such as `h200`."),
      mode: is.oneOf("whole", "hami").optional().describe("Default: `gpu.mode`."),
      splitCount: is.integer(1, 1000).default(10).describe("How many pods may share one card in `hami` mode."),
    })
    .optional()
    .describe("Marks a node with NVIDIA GPUs, whose driver is already installed."),
  rdma: is
    .section({
      vendor: is
        .text(
          "(?:0x)?[0-9A-Fa-f]{4}",
          'write the four hex digits that `lspci -nn` shows, in quotes: "14e4" for Broadcom, "15b3" for ConnectX, "8086" for Intel.',
        )
        .overwrite((id) => id.toLowerCase().replace(/^0x/, ""))
        .describe("The NIC's PCI vendor id, in quotes. `15b3` (ConnectX) is served by the Network Operator."),
      interfaces: is
        .list(is.interfaceName)
        .default([])
        .describe(
          "The interfaces to offer. With none, all of that vendor. ConnectX nodes share one list, made of all of theirs.",
        ),
    })
    .optional()
    .describe("Marks a node with an RDMA NIC."),
});

export const nodes = is.list(node).default([]).describe("The machines that are in no group, in any order.");
