// The ways in which a change takes effect, which many settings share.
export const RESTARTS_CONTAINERD = { kind: 'restart', how: 'Restarts containerd. Containers keep running.' } as const;

export const STRANDS_PODS = {
  kind: 'drain',
  how: "Restarts containerd and strands the node's pods, so drain it first.",
} as const;

export const AT_CREATION = {
  kind: 'fixed',
  how: 'Taken when the cluster is created. Declare the running value, or move the workloads to a new cluster.',
} as const;

export const AT_JOIN = {
  kind: 'fixed',
  how: 'Taken when a node joins. Later, remove the node and add it again.',
} as const;

export const RESTARTS_KUBELET = {
  kind: 'restart',
  how: '`tsplay apply` restarts the kubelet. Containers keep running.',
} as const;

export const REPLACES_PODS = {
  kind: 'restart',
  how: '`tsplay apply` replaces the static pod, one host at a time.',
} as const;
