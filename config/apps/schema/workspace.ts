import { z } from "zod";
import * as is from "../../schema/formats";
import { absolutePath, appName, cores, image, publicKey, size } from "./formats";

const VALUE = "write text on one line or more, with no control characters.";
const envValue = z
  .union([is.text("[^\\x00-\\x08\\x0b-\\x1f\\x7f]*", VALUE), z.int(), z.boolean(), z.null()], { error: VALUE })
  .transform((value) => String(value ?? ""));
const envName = is.text("[A-Za-z_]\\w*", "write letters, digits and underscores, with no digit first.");

const gpu = is.section({
  count: is.integer(1, 64).default(1).describe("How many cards, all in one node. A slice is taken of each."),
  model: is.labelText.optional().describe("Runs only on nodes with this `gpu.model`."),
  memoryMiB: is.integer(1, 10_000_000).optional().describe("A HAMi slice: this much of each card's memory."),
  memoryPercent: is.integer(1, 100).optional().describe("A HAMi slice: this share of each card's memory."),
  coresPercent: is.integer(1, 100).optional().describe("A HAMi slice: this share of each card's compute."),
});

const volume = is.section({
  enabled: is.flag.default(true).describe("Without a volume, every file is lost when a pod restarts."),
  size: size.default("100Gi").describe("It can grow but not shrink. NFS and local disks do not enforce it."),
  storageClass: is.hostname
    .optional()
    .describe("Fixed once the volume exists. Default: `storage.nfs`'s, or else `storage.local`'s."),
  accessMode: is
    .oneOf("ReadWriteMany", "ReadWriteOnce")
    .optional()
    .describe("Fixed once the volume exists. Default: `ReadWriteOnce` on `storage.local`, else `ReadWriteMany`."),
  mountPath: absolutePath.default("/workspace").describe("Where every replica has it."),
  deleteOnRemoval: is.flag
    .default(false)
    .describe(
      "Deletes the claim when a later `up` removes the workspace. The files go only if its class has `Delete`.",
    ),
});

const mount = is.section({
  path: absolutePath.describe("Where the workspace has it."),
  claim: is.hostname.optional().describe("A claim in its namespace. Give one of `claim`, `nfs` and `hostPath`."),
  nfs: is
    .text(
      "[a-z0-9][-a-z0-9.]*:(?:/|(?:/[\\w.][-\\w.]*)+)",
      "write the server in lower case and the export, such as 10.0.0.5:/srv/data.",
    )
    .optional()
    .describe("An export, as `SERVER:/PATH`. The nodes need their system's NFS client."),
  hostPath: absolutePath.optional().describe("A folder that the node has already."),
  readOnly: is.flag.default(false).describe("Keeps the workspace from changing it."),
});

const ssh = is.section({
  user: is
    .text("[a-z_][-a-z0-9_]{0,31}", "write a login name of lower-case letters, digits, dashes and underscores.")
    .default("root")
    .describe("The login. It is made if the image lacks it."),
  authorizedKeys: is.list(publicKey).default([]).describe("Public keys that may log in. An edit restarts nothing."),
  password: is.flag.default(false).describe("Also takes a generated password, which is a secret output."),
  passwordGeneration: is.integer(1, 1_000_000).default(1).describe("Raise it for a new password. The pods restart."),
  service: is.oneOf("LoadBalancer", "NodePort").default("LoadBalancer").describe("How clients reach it."),
  address: is.address.optional().describe("A fixed address in the `loadBalancer` pool. Each replica takes the next."),
  port: is.port
    .optional()
    .describe("Default: 22, or any free node port. A node port is from 30000 to 32767; each replica takes the next."),
  host: is.host.optional().describe("The host in the `ssh` command of a NodePort. Default: a node's address."),
});

const probes = is.section({
  startupSeconds: is.integer(10, 3600).default(120).describe("How long sshd may take to listen."),
  periodSeconds: is.integer(1, 3600).default(20).describe("How often sshd's port is tried afterwards."),
  failureThreshold: is.integer(1, 1000).default(6).describe("After how many failures in a row it counts as down."),
  restart: is.flag.default(true).describe("Restarts a container whose sshd is down."),
});

export const workspace = is.section({
  name: appName.describe("Its pods are `ws-<name>-0` and so on."),
  team: appName.optional().describe("Runs it in this team's namespace, within the team's quota."),
  namespace: is.shortName.optional().describe("A namespace to share. Default: `ws-<name>`, its own."),
  createNamespace: is.flag.default(true).describe("Makes the namespace if it is missing. It is never deleted."),
  image: image.describe("Any image with a shell and OpenSSH's server."),
  imagePullSecrets: is.list(is.hostname).default([]).describe("Secrets in its namespace to pull the image with."),
  replicas: is.integer(0, 64).default(1).describe("Each has its own `ssh` command. 0 stops it and frees its GPUs."),
  cpu: cores(4096).default(4).describe("The limit, in cores."),
  cpuRequest: cores(4096).optional().describe("The cores that are reserved for it. Default: `cpu`."),
  memory: size.default("16Gi").describe("The limit, which is also reserved. `/dev/shm` counts towards it."),
  ephemeralStorage: size.default("20Gi").describe("The limit for files outside the volume."),
  gpu: gpu.optional().describe("Whole cards, or a slice of each when a share is given."),
  rdma: is.flag.default(false).describe("Gives it the node's RDMA devices."),
  networks: is
    .list(
      is.text("(?:[a-z0-9][-a-z0-9]*/)?[a-z0-9][-a-z0-9.]*", "write a secondary network as NAME, or NAMESPACE/NAME."),
    )
    .default([])
    .describe("Secondary networks, as `NAMESPACE/NAME`, or `NAME` in its own namespace. RoCE needs one."),
  devices: z
    .record(is.qualifiedName, is.integer(1, 1024), is.MAPPING)
    .default({})
    .describe("Other device plugins' resources, such as `huawei.com/Ascend910: 1`."),
  nodeSelector: is.labels.describe("Labels of the nodes that it may run on."),
  tolerate: is.list(is.qualifiedName).default([]).describe("The keys of the taints that it tolerates."),
  env: z.record(envName, envValue, is.MAPPING).default({}).describe("Variables for the container and for SSH logins."),
  envFromSecrets: is.list(is.hostname).default([]).describe("Secrets in its namespace whose keys become variables."),
  volume: volume
    .prefault({})
    .describe("One persistent volume, which the replicas share. It holds the home folder and the host key."),
  mounts: is.list(mount).default([]).describe("Data sets and other folders."),
  ports: is
    .list(is.port)
    .default([])
    .describe("Further ports, which routes reach as the Service `app-<name>-0` and so on."),
  ssh: ssh.prefault({}).describe("Who may log in, and where. It needs a key or a password."),
  probes: probes.prefault({}).describe("The startup, readiness and liveness probes."),
  readySeconds: is
    .integer(0, 86400)
    .default(900)
    .describe("How long `up` waits for its pods, unless no node has room. 0 does not wait."),
});

export type WorkspaceSettings = z.output<typeof workspace>;
