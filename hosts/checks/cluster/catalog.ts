/** The checks that compare the stack with the cluster that the hosts hold. None can be waived. */
export const CLUSTER_CHECKS = {
  "cluster-busy": "No earlier step is still at work on a host.",
  "cluster-record-format": "No host holds records from a newer gpuplane.",
  "cluster-foreign": "No host holds another cluster's files or etcd data.",
  "cluster-wiped": "A stack that had a cluster still has a control plane.",
  "cluster-api": "The API answers, or `up` has something to mend that may bring it back.",
  "cluster-etcd": "etcd is healthy enough for a control plane to join or leave.",
  "cluster-unlisted": "Every Node and etcd member is in the stack file.",
  "cluster-fixed-setting": "Nothing has changed that is fixed once a node has joined.",
  "cluster-version": "Version changes are ones that `up` can make safely.",
  "cluster-drain": "No node that will be drained runs a pod without a controller.",
  "cluster-gpu-pods": "No GPU pod runs while the device plugin changes.",
  "cluster-ca": "The cluster's issuer chains to this stack's root, and a supplied CA is usable.",
  "cluster-state": "The stack's own state can be read.",
} as const;
