// Multus copies its pod's token to the host only when it starts. A year later that expires, and no pod can start.
import { NAMESPACES } from "../../config/layers";
import { type HostFile, managedFile } from "./host-file";

const UNIT = "/etc/systemd/system/gpuplane-multus-token";
const KUBECONFIG = "/etc/cni/net.d/multus.d/multus.kubeconfig";
const CONTAINERS = `crictl ps --quiet --name kube-multus --label io.kubernetes.pod.namespace=${NAMESPACES.networkOperator}`;

/** On every node, so that switching the layer on reloads no systemd. */
export const MULTUS_TOKEN_UNITS: readonly HostFile[] = [
  managedFile(
    `${UNIT}.service`,
    [
      "[Unit]",
      "Description=Have Multus copy a new token once its last is a month old",
      `ConditionPathExists=${KUBECONFIG}`,
      "",
      "[Service]",
      "Type=oneshot",
      `ExecCondition=/bin/sh -c 'find ${KUBECONFIG} -mtime +30 | grep -q .'`,
      "# Killed, since a Multus that ends in order takes its CNI file away. kubelet starts it again.",
      `ExecStart=/bin/sh -c '${CONTAINERS} | xargs --no-run-if-empty crictl stop --timeout 0'`,
    ],
    "reload-systemd",
  ),
  managedFile(
    `${UNIT}.timer`,
    [
      "[Unit]",
      "Description=Look at the age of Multus's token",
      "",
      "[Timer]",
      "OnCalendar=daily",
      "RandomizedDelaySec=1h",
      "",
      "[Install]",
      "WantedBy=timers.target",
    ],
    "reload-systemd",
  ),
];
