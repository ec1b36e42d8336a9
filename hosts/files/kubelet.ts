import { kubeletOverridesOf } from "../../config/nodes/kubelet";
import { amountOf, RESERVATIONS, reservations, type Resource, type Share, sharesOf } from "../../config/reservations";
import type { Site, SiteNode } from "../../config/site";
import { mergeOverrides, valueAt } from "../../lib/merge";
import { quantity } from "../../lib/quantity";
import { ETCD_FOLDER, KUBELET_FOLDER } from "../survey/machine/wanted";
import { CIPHER_SUITES } from "./control-plane";
import { type HostFile, managedFile, yamlFile } from "./host-file";
import { POD_RESOLV_CONF } from "./os";

const DROP_IN_DIR = "/etc/gpuplane/kubelet.conf.d";

/** kubeadm copies this into every node for good, so it holds nothing that a site can take back. */
export const KUBELET_BASE = {
  apiVersion: "kubelet.config.k8s.io/v1beta1",
  kind: "KubeletConfiguration",
  cgroupDriver: "systemd",
  // Left unset, kubeadm gives every node the resolver path of the first one.
  resolvConf: POD_RESOLV_CONF,
};

/** With the least reservations. The host raises `sizedReservations` in a later drop-in. */
export function kubeletConfiguration(site: Site, node: SiteNode): Record<string, unknown> {
  const own = kubeletOverridesOf(site, node);
  const ours = {
    ...KUBELET_BASE,
    failCgroupV1: true,
    readOnlyPort: 0,
    tlsCipherSuites: CIPHER_SUITES,
    ...reservations(node.gpu !== undefined),
    // Otherwise cgroup v2 ends the whole container, and with it every session of a workspace.
    singleProcessOOMKill: true,
    // One large image must not hold up every other pod. kubelet refuses a number above 1 beside serial pulls.
    ...(own.serializeImagePulls !== true && { serializeImagePulls: false, maxParallelImagePulls: 4 }),
  };
  return mergeOverrides(ours, own);
}

export function sizedReservations(site: Site, node: SiteNode): Share[] {
  return sharesOf(node.gpu !== undefined, kubeletOverridesOf(site, node));
}

/** With the reservations that a machine of this size gets. */
export function sizedConfiguration(
  site: Site,
  node: SiteNode,
  capacity: Partial<Record<Resource, number>>,
): Record<string, unknown> {
  return sizedReservations(site, node).reduce(
    (configuration, share) =>
      mergeOverrides(configuration, {
        [share.field]: { [share.resource]: amountOf(share, capacity[share.resource] ?? 0) },
      }),
    kubeletConfiguration(site, node),
  );
}

/** In cores or bytes: how much of a machine's `capacity` kubelet offers to pods. */
export function allocatable(site: Site, node: SiteNode, resource: Resource, capacity: number): number {
  const configuration = sizedConfiguration(site, node, { [resource]: capacity });
  const withheld = [...RESERVATIONS.map((field) => [field, resource]), ["evictionHard", `${resource}.available`]].map(
    (path) => String(valueAt(configuration, path)),
  );
  const amount = (text: string): number => (text.endsWith("%") ? (capacity * parseFloat(text)) / 100 : quantity(text));
  return withheld.reduce((left, text) => left - amount(text), capacity);
}

function unit(node: SiteNode): HostFile {
  const flags = [
    "--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf",
    "--kubeconfig=/etc/kubernetes/kubelet.conf",
    "--config=/var/lib/kubelet/config.yaml",
    `--config-dir=${DROP_IN_DIR}`,
    "$KUBELET_KUBEADM_ARGS",
    `--hostname-override=${node.name}`,
    // Unpinned, kubelet may take the API's shared address, or that of a management network.
    `--node-ip=${node.address}`,
  ];
  return managedFile(
    "/etc/systemd/system/kubelet.service",
    [
      "[Unit]",
      "Description=kubelet",
      "Wants=network-online.target",
      "After=network-online.target containerd.service swap.target",
      `RequiresMountsFor=${KUBELET_FOLDER} ${ETCD_FOLDER}`,
      "ConditionPathExists=/var/lib/kubelet/config.yaml",
      "StartLimitIntervalSec=0",
      "",
      "[Service]",
      "EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env",
      "ExecStartPre=-swapoff --all",
      ["ExecStart=/usr/local/bin/kubelet", ...flags].join(" \\\n  "),
      "Restart=always",
      "RestartSec=3",
      "",
      "[Install]",
      "WantedBy=multi-user.target",
    ],
    "reload-systemd",
    "restart-kubelet",
  );
}

export function kubeletFiles(site: Site, node: SiteNode): HostFile[] {
  return [
    unit(node),
    // kubeadm writes kubelet's own file once, at the join; this one carries later changes.
    yamlFile(`${DROP_IN_DIR}/50-gpuplane.conf`, [kubeletConfiguration(site, node)], "restart-kubelet"),
  ];
}
