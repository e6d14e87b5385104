// The records that a new node and a new cluster start with, so that a setting can later be taken out of them.
import type { Dict } from '../../document/value.js';
import { nthAddress } from '../addresses.js';
import { type Applied, appliedText, type Entry, type Leaf } from '../observe/applied.js';
import { valueAt } from '../observe/documents.js';
import { nodeAddresses } from '../plan/dual-stack.js';
import type { Situation } from '../plan/model.js';
import { clusterLeaves, flagLeaves, kubeletLeaves, proxyLeaves } from './declared.js';
import { readConfig, readFlags } from './kubelet.js';
import { sysctlEntries } from './os.js';
import { nodeEntries } from './plan.js';
import { entriesAfter } from './wishes.js';

/** kubeadm would have set these itself, and the program's own default would break the node. So they are never taken out. */
const KUBEADMS = [
  'authentication',
  'cgroupDriver',
  'clientConnection',
  'clusterCIDR',
  'clusterDomain',
  'staticPodPath',
];

const undoable = (leaves: readonly Leaf[]): Leaf[] => leaves.filter(({ path }) => !KUBEADMS.includes(path[0] ?? ''));

/** What kubeadm would have given the kubelets otherwise. */
function kubeadmsKubelet({ declared: { settings } }: Situation): Dict {
  const subnets =
    settings.service_subnet || valueAt(settings.kubeadm_cluster_configuration, 'networking', 'serviceSubnet');
  const [first = ''] = String(subnets || '10.96.0.0/12').split(',');
  return { rotateCertificates: true, clusterDNS: [nthAddress(first, 10)] };
}

function onKubeadm(situation: Situation): Applied {
  const { declared, cluster } = situation;
  const { settings } = declared;
  const after = (leaves: readonly Leaf[], shared: readonly Entry[] | undefined, config: Dict): Entry[] =>
    entriesAfter(leaves, shared ?? [], readConfig(config));
  const kubelet = cluster?.kubelet ?? kubeadmsKubelet(situation);
  return {
    kubelet: after(undoable(kubeletLeaves(settings)), cluster?.applied.kubelet, kubelet),
    flags: entriesAfter(flagLeaves(settings), [], readFlags({ 'node-ip': nodeAddresses(situation).join(',') })),
    // A host that joins is given the cluster's configuration, whatever is declared.
    cluster: declared.isControlPlane
      ? cluster
        ? cluster.applied.cluster
        : after(clusterLeaves(settings), [], {})
      : [],
  };
}

/** The texts. The cluster's is empty unless this host is to create it. */
export function firstRecords(situation: Situation): { host: string; cluster: string } {
  const { declared, cluster, distribution, membership } = situation;
  if (membership.member) return { host: '', cluster: '' };
  const { settings } = declared;
  const isKubeadm = distribution.steps === 'kubeadm';
  const own = isKubeadm ? onKubeadm(situation) : {};
  const sysctl = settings.skip_configure_os ? [] : sysctlEntries(situation);
  const shared = {
    cluster: own.cluster,
    kubelet: own.kubelet?.filter(({ setting }) => setting !== 'kubeadm_patches'),
    proxy: entriesAfter(undoable(proxyLeaves(settings)), [], () => null),
  };
  return {
    host: appliedText({ ...own, sysctl, node: nodeEntries(situation, isKubeadm) }),
    cluster: isKubeadm && !cluster ? appliedText(shared) : '',
  };
}
