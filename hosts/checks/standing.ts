/** How much of what is on a host is ours. */
export interface Standing {
  /** A step has begun here, so containerd and kubelet in /usr/local/bin are ours, with their ports. */
  readonly prepared: boolean;
  /**
   * A member of our cluster, or our own unfinished init or join. Kubernetes' files, etcd's data, their ports,
   * Cilium's routes and the API and Gateway addresses are then ours.
   */
  readonly joined: boolean;
}
