// What tsplay itself has set. An inventory without it would say that it is to be taken out.
import type { Dict } from '../../document/value.js';
import type { Entry } from '../observe/applied.js';
import type { Cluster } from '../observe/cluster.js';
import type { Host } from '../observe/host.js';
import { BASE_MODULES, SYSCTLS } from '../plan/os.js';
import { unkeyed } from '../reconfigure/keyed.js';
import { FOR_IPV6 } from '../reconfigure/os.js';
import { at, withValues } from '../reconfigure/tree.js';
import { agrees, united } from '../reconfigure/wishes.js';
import { declarable, type Needs, together } from './needs.js';

function treeOf(setting: Entry['setting'], entries: readonly Entry[] = []): Dict {
  const leaves = entries.filter((entry) => entry.setting === setting);
  return withValues({}, leaves);
}

/** Their files are known only by a hash, and one holds a key. */
const NOT_READ = ['audit_policy', 'audit_log_path', 'oidc', 'encryption_secret'];

export function setOnCluster({ applied, addons }: Cluster): Needs {
  const unread = [
    ...NOT_READ.filter((name) => applied.cluster?.some(({ setting }) => setting === name)),
    ...(addons ? ['addons'] : []),
  ];
  const note = `tsplay has set ${unread.join(', ')}, which adopt does not read: declare that again, or "tsplay apply" takes it out`;
  return together(
    declarable({
      kubeadm_cluster_configuration: unkeyed(treeOf('kubeadm_cluster_configuration', applied.cluster)),
      kube_proxy_configuration: treeOf('kube_proxy_configuration', applied.proxy),
    }),
    { notes: unread.length > 0 ? [note] : [] },
  );
}

export function setOnNode({ applied, kubelet, running: { os } }: Host, name: string, cluster: Cluster): Needs {
  // A key that someone has changed since is theirs.
  const keys = united(applied.kubelet, cluster.applied.kubelet).filter(({ path, value }) =>
    agrees(path, value, at(kubelet.config, path)),
  );
  const usual = new Map(Object.entries(SYSCTLS).map(([key, value]) => [key, String(value)]));
  const sysctls = [...os.bootSysctls].filter(
    ([key, value]) =>
      applied.sysctl?.some(({ path }) => path[0] === key) || (usual.get(key) !== value && !FOR_IPV6.test(key)),
  );
  const names = os.hostsBlock.flatMap(({ address, names }) =>
    names.filter((each) => each !== name && !(each in cluster.hostsEntries)).map((each) => [each, address]),
  );
  return together(
    declarable({
      kubeadm_kubelet_configuration: treeOf('kubeadm_kubelet_configuration', keys),
      configure_os_extra_sysctls: Object.fromEntries(sysctls),
      configure_os_extra_modules: os.bootModules.filter((each) => !BASE_MODULES.includes(each)),
    }),
    { own: names.length > 0 ? { hosts_entries: Object.fromEntries(names) } : {} },
  );
}
