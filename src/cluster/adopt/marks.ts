// The labels and taints that people set. Declaring one that a controller keeps would have tsplay fight over it.
import { CONTROL_PLANE_LABEL, type NodeRecord, OUR_LABELS, OUR_TAINTS } from '../observe/nodes.js';

const ROLES_OF_TOOLS = /^node-role\.kubernetes\.io\/(control-plane|master|etcd)$/;
const FOR_PEOPLE = /^(node-role|topology|(.+\.)?node-restriction)\.kubernetes\.io\//;
const OF_CONTROLLERS = [
  /^([^/]+\.)?(kubernetes\.io|k8s\.io|x-k8s\.io|k3s\.io|k8e\.sh|cattle\.io|cilium\.io|projectcalico\.org|kubevirt\.io)\//,
  /^nvidia\.com\/(?!gpu$)|^katacontainers\.io\/|^openebs\.io\/node|^([^/]+\.)?csi[.-][^/]*\/|^topology\.[^/]+\//,
  /ClusterAutoscaler$/,
];

function isSetByPeople(key: string): boolean {
  return !ROLES_OF_TOOLS.test(key) && (FOR_PEOPLE.test(key) || !OF_CONTROLLERS.some((each) => each.test(key)));
}

/** What tsplay has set before counts too, since leaving it out would remove it. */
export function marksOf({ labels, taints, declared }: NodeRecord): {
  node_labels: Record<string, string>;
  node_taints: string[];
} {
  const ours = (annotation: string): string[] => declared[annotation]?.split(' ') ?? [];
  return {
    node_labels: Object.fromEntries(
      Object.entries(labels).filter(([key]) => isSetByPeople(key) || ours(OUR_LABELS).includes(key)),
    ),
    node_taints: taints.filter((each) => isSetByPeople(each.replace(/[=:].*/, '')) || ours(OUR_TAINTS).includes(each)),
  };
}

/** Whether ordinary pods may run on it, which is what the group kube_node says. */
export function takesPods({ control_plane, taints }: NodeRecord): boolean {
  const keepsOff = [CONTROL_PLANE_LABEL, 'node-role.kubernetes.io/master'];
  return !control_plane || !taints.some((each) => keepsOff.includes(each.replace(/(=.*)?:NoSchedule$/, '')));
}
