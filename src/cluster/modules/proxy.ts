import type { Dict } from '../../document/value.js';
import { type Context, defineModule, succeeded, TaskFailure } from '../../modules/module.js';
import { type Script, sh } from '../../transport/script.js';
import { sha256 } from '../digest.js';
import { APPLIED_MAP } from '../host-paths.js';
import { ask, causeOf, lastLine, textOf } from '../observe/answers.js';
import { mappingIn, textAt, valueAt } from '../observe/documents.js';
import { causeIn } from '../observe/running.js';
import { patch, putMap, sharedIn } from './shared.js';
import { until } from './until.js';

const TRIAL = 'tsplay/proxy-trial';
/** kube-proxy has no probe, so a pod must stay up this long to count. An odd number tells it from an operator's own. */
const SETTLE_SECONDS = 17;

async function awaitProxy(context: Context, kubectl: Script, map: string, seconds: number): Promise<void> {
  const columns = `{range .items[*]}{.metadata.name} {.status.containerStatuses[0].restartCount} {.spec.volumes[?(@.name=="kube-proxy")].configMap.name}{"\\n"}{end}`;
  for (let [done, updated] = [false, -1]; !done; ) {
    // Each pod that is replaced buys the next one its time.
    await until(context, seconds, 1, async () => {
      const answers = await ask(context, {
        set: sh`${kubectl} get --raw=/apis/apps/v1/namespaces/kube-system/daemonsets/kube-proxy`,
        pods: sh`${kubectl} get pods --selector=k8s-app=kube-proxy ${`--output=jsonpath=${columns}`}`,
      });
      if (answers.set.rc !== 0) return `kube-proxy cannot be read: ${causeOf(answers.set)}`;
      const pods = answers.pods.out.split('\n').map((line) => line.split(' '));
      const [failing] =
        pods.find(([, restarts, volume]) => volume === map && map !== 'kube-proxy' && Number(restarts) >= 2) ?? [];
      if (failing) {
        const { log } = await ask(context, { log: sh`${kubectl} logs ${failing} --previous --tail=1` });
        throw new TaskFailure(
          `${failing} ends as soon as it starts${log.rc === 0 ? `: ${causeIn(lastLine(log.out))}` : ''}`,
        );
      }
      const set = mappingIn(answers.set.out, "kube-proxy's DaemonSet");
      const count = (key: string): number => Number(valueAt(set, 'status', key) ?? 0);
      const [all, now] = [count('desiredNumberScheduled'), count('updatedNumberScheduled')];
      if (count('observedGeneration') < Number(valueAt(set, 'metadata', 'generation')))
        return "kube-proxy's DaemonSet has not been taken up";
      done = now >= all && count('numberAvailable') >= all;
      if (!done && now <= updated)
        return `kube-proxy has ${now} new pods of ${all}, and ${count('numberAvailable')} available`;
      updated = now;
      return undefined;
    });
  }
}

export const proxyUse = defineModule({
  name: 'proxy_use',
  description:
    "Replaces kube-proxy's pods with ones that read a trial of the declared config, or their own ConfigMap again, and waits for them. Run it once, delegated to `cluster_delegate`.",
  example: 'proxy_use: { config: trial, timeout: 300 }',
  args: {
    config: { type: 'str', required: true, choices: ['trial', 'own'], description: 'Which.' },
    timeout: { type: 'int', required: true, description: 'Seconds for each pod.' },
  },
  control: true,
  plan({ config, timeout }, context) {
    const { cluster, maps, kubectl } = sharedIn(context);
    const text = maps.find(({ area }) => area === 'proxy')?.text;
    if (text === undefined)
      throw new TaskFailure("kube-proxy's config needs its ConfigMap, and every control-plane node in the run");
    // Every kube-proxy ends as soon as its file changes, so a trial never reuses a ConfigMap.
    const name = config === 'own' ? 'kube-proxy' : `tsplay-kube-proxy-${sha256(text).slice(0, 10)}`;
    return {
      result: {},
      async apply(host) {
        const mark = (data: Dict): Promise<void> => putMap(host, kubectl, 'tsplay-proxy', { name: APPLIED_MAP }, data);
        const { set } = await ask(context, {
          set: sh`${kubectl} get --raw=/apis/apps/v1/namespaces/kube-system/daemonsets/kube-proxy`,
        });
        const spec = valueAt(mappingIn(textOf(set, "kube-proxy's DaemonSet"), "kube-proxy's DaemonSet"), 'spec');
        const isOurs = [undefined, SETTLE_SECONDS].some((each) => each === valueAt(spec, 'minReadySeconds'));
        if (textAt(spec, 'updateStrategy', 'type') === 'OnDelete')
          throw new TaskFailure(
            "kube-proxy's DaemonSet replaces no pods by itself. Set its updateStrategy to RollingUpdate.",
          );
        if (config === 'trial') {
          await mark({ proxyTrial: 'running' });
          const data = { 'config.conf': text, 'kubeconfig.conf': cluster.proxy?.kubeconfig ?? '' };
          await putMap(host, kubectl, 'tsplay', { name, labels: { [TRIAL]: 'yes' } }, data);
        }
        const template = { spec: { volumes: [{ name: 'kube-proxy', configMap: { name } }] } };
        await patch(host, kubectl, 'daemonset/kube-proxy', {
          spec: { template, ...(isOurs && { minReadySeconds: config === 'own' ? null : SETTLE_SECONDS }) },
        });
        await awaitProxy(context, kubectl, name, timeout);
        if (config === 'trial') return undefined;
        succeeded(await host.run(sh`${kubectl} delete configmap ${`--selector=${TRIAL}`}`), 'delete the trial');
        await mark({ proxyTrial: '' });
        return undefined;
      },
    };
  },
});
