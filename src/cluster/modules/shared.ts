import type { Dict, Value } from '../../document/value.js';
import { type Context, defineModule, type Host, succeeded, TaskFailure } from '../../modules/module.js';
import { type Script, sh } from '../../transport/script.js';
import { APPLIED_MAP } from '../host-paths.js';
import { appliedText } from '../observe/applied.js';
import type { Cluster } from '../observe/cluster.js';
import { planShared, type SharedMap } from '../reconfigure/shared.js';
import { united } from '../reconfigure/wishes.js';
import { findingsOf, NOT_OBSERVED, statusOf } from './findings.js';

export function sharedIn(context: Context): { cluster: Cluster; maps: SharedMap[]; kubectl: Script } {
  const { cluster } = statusOf(context);
  if (!cluster) throw new TaskFailure(NOT_OBSERVED);
  const maps = planShared(cluster, [...findingsOf(context).plans.values()]);
  return { cluster, maps, kubectl: sh`${cluster.kubectl} --namespace=kube-system` };
}

/** Makes or changes a ConfigMap. A key that the same `manager` set earlier, and leaves out now, goes. */
export async function putMap(host: Host, kubectl: Script, manager: string, metadata: Dict, data: Dict): Promise<void> {
  const stdin = Buffer.from(JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data }));
  const flags = [
    '--server-side',
    '--force-conflicts',
    '--validate=false',
    `--field-manager=${manager}`,
    '--filename=-',
  ];
  succeeded(await host.run(sh`${kubectl} apply ${flags}`, { stdin }), `write the ConfigMap ${metadata.name}`);
}

/** In kubeadm's name, so that an upgrade still takes the object for its own. */
export async function patch(host: Host, kubectl: Script, object: string, change: Value): Promise<void> {
  const stdin = Buffer.from(JSON.stringify(change));
  succeeded(
    await host.run(sh`cat | ${kubectl} patch ${object} --field-manager=kubeadm --patch-file=/dev/stdin`, { stdin }),
    `change ${object}`,
  );
}

export const clusterShare = defineModule({
  name: 'cluster_share',
  description:
    "Brings kubeadm's ConfigMaps in line with what the nodes now run. Run it once, delegated to `cluster_delegate`.",
  example: 'cluster_share:',
  args: { proxy: { type: 'bool', default: false, description: "Whether kube-proxy's is among them." } },
  control: true,
  plan({ proxy }, context) {
    const { cluster, maps, kubectl } = sharedIn(context);
    const due = maps.filter(({ area, differences }) => differences.length > 0 && (proxy || area !== 'proxy'));
    if (due.length === 0) return { result: {} };
    const record = (keepsOld: boolean): string => {
      const areas = due.map(({ area, entries }) => [area, united(entries, keepsOld ? cluster.applied[area] : [])]);
      return appliedText({ ...cluster.applied, ...Object.fromEntries(areas) });
    };
    return {
      result: {},
      // In this order the record covers all that tsplay has set, wherever a run is cut off.
      async apply(host) {
        const write = (applied: string): Promise<void> =>
          putMap(host, kubectl, 'tsplay', { name: APPLIED_MAP }, { applied });
        await write(record(true));
        for (const { name, key, text } of due)
          await patch(host, kubectl, `configmap/${name}`, { data: { [key]: text } });
        if (record(false) !== record(true)) await write(record(false));
        return undefined;
      },
    };
  },
});
