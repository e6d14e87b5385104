import type { Value } from '../../document/value.js';
import { defineModule, TaskFailure } from '../../modules/module.js';
import { type Script, sh } from '../../transport/script.js';
import { ask, causeOf, linesOf, textOf } from '../observe/answers.js';
import { mappingIn, textAt, valueAt } from '../observe/documents.js';
import { flagsIn } from '../observe/kubelet.js';
import { causeIn, KUBELET_ERROR, listensOn } from '../observe/running.js';
import { REQUEST_SECONDS, STARTS, timeout, until } from './until.js';

export const kubeletWait = defineModule({
  name: 'kubelet_wait',
  description:
    "Waits until the kubelet serves and stays up, and returns the host's clock as `now` and the kubelet's start as `started`. It fails with the kubelet's own error.",
  example: 'kubelet_wait: { timeout: 300 }',
  args: {
    port: { type: 'int', default: 10250, description: 'That on which it listens.' },
    flags: { type: 'dict', default: {}, description: 'Flags that it must run with, or without if null.' },
    keys: { type: 'strings', default: [] as string[], description: 'Keys of its config that it must know.' },
    timeout,
  },
  volatile: true,
  async plan({ port, flags, keys, timeout: seconds }, context) {
    const property = (name: string): Script => sh`$(printf '%s\n' "$unit" | sed -n ${`s/^${name}=//p`})`;
    const questions = {
      unit: sh`unit=$(TZ=UTC systemctl show kubelet --property MainPID,NRestarts,InvocationID,ExecMainStartTimestamp,ActiveState) && printf '%s\n' "$unit"`,
      words: sh`tr '\0' '\n' <"/proc/${property('MainPID')}/cmdline" && ${listensOn(port)}`,
      clock: sh`date +%s && date -u -d "${property('ExecMainStartTimestamp')}" +%s`,
    };
    let answers = await ask(context, questions);
    const restarts = (): number =>
      Number(/^NRestarts=(\d+)/m.exec(textOf(answers.unit, "the kubelet's unit"))?.[1] ?? 0);
    const first = restarts();
    await until(context, seconds, 2, async () => {
      answers = await ask(context, questions);
      if (answers.words.rc === 0) return undefined;
      if (restarts() - first >= STARTS - 1 || /^ActiveState=failed/m.test(answers.unit.out))
        throw new TaskFailure('the kubelet ends as soon as it starts');
      return `the kubelet does not listen on port ${port}`;
    }).catch(async (error) => {
      if (!(error instanceof TaskFailure)) throw error;
      const cause = causeIn((await ask(context, { cause: KUBELET_ERROR })).cause.out);
      throw new TaskFailure(error.message + (cause && `: ${cause}`));
    });

    const running = flagsIn(answers.words.out.trimEnd().split('\n'));
    const faults = Object.entries(flags)
      .filter(([name, value]) => (running[name] ?? null) !== value)
      .map(([name]) => `the kubelet still has another --${name}: its unit sets it, see "systemctl cat kubelet"`);
    if (keys.length > 0) {
      const invocation = /^InvocationID=(\w+)/m.exec(answers.unit.out)?.[1];
      const { log } = await ask(context, {
        log: sh`journalctl ${`_SYSTEMD_INVOCATION_ID=${invocation}`} --output cat --no-pager | grep -F 'unknown field'`,
      });
      const unknown = [...log.out.matchAll(/unknown field \\*"([^"\\]+)/g)].map(([, key = '']) =>
        key.replace(/\[.*/, ''),
      );
      for (const key of new Set(unknown))
        if (keys.some((each) => `${each}.`.startsWith(`${key}.`)))
          faults.push(`the kubelet has no setting ${key}, and ignores it`);
    }
    if (faults.length > 0) throw new TaskFailure(faults.join('\n'));
    const [now, started] = linesOf(answers.clock, "the host's clock").map(Number);
    return { result: { now, started } };
  },
});

const secondsOf = (time: string): number => Math.floor(Date.parse(time) / 1000);

/** Both times are written by the kubelet, so they are by the same clock as `started` and `now`. */
export function notReadyBecause(
  node: Value,
  lease: Value | undefined,
  { started, now }: { started: number; now: number },
): string | undefined {
  const ready = [valueAt(node, 'status', 'conditions') ?? []].flat().find((each) => textAt(each, 'type') === 'Ready');
  const isHeard = secondsOf(textAt(ready, 'lastHeartbeatTime')) >= started;
  if (!isHeard || (lease !== undefined && !(secondsOf(textAt(lease, 'spec', 'renewTime')) >= now)))
    return 'the API server has not heard from its kubelet since the change';
  return textAt(ready, 'status') === 'True' ? undefined : textAt(ready, 'message') || 'its kubelet gives no reason';
}

export const nodeWait = defineModule({
  name: 'node_wait',
  description: 'Waits until the running kubelet has reported its node Ready. Delegate it to `cluster_delegate`.',
  example: 'node_wait: { node: node3, kubectl: "{{ cluster_kubectl }}", started: 1767225600, timeout: 300 }',
  args: {
    node: { type: 'str', required: true, description: "The node's name." },
    kubectl: { type: 'strings', required: true, description: 'The command that runs kubectl.' },
    started: {
      type: 'int',
      required: true,
      description: "When the kubelet started, in seconds by the node's clock. An earlier report does not count.",
    },
    now: { type: 'int', default: 0, description: 'If given, the kubelet must also have renewed its lease since then.' },
    timeout,
  },
  volatile: true,
  async plan({ node, kubectl, started, now, timeout: seconds }, context) {
    const get = (path: string): Script => sh`${kubectl} ${`--request-timeout=${REQUEST_SECONDS}s`} get --raw ${path}`;
    await until(context, seconds, 1, async () => {
      const answers = await ask(context, {
        node: get(`/api/v1/nodes/${node}`),
        lease: now > 0 ? get(`/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/${node}`) : sh`:`,
      });
      const failed = Object.values(answers).find(({ rc }) => rc !== 0);
      const lease = now > 0 && !failed ? mappingIn(answers.lease.out, 'the lease') : undefined;
      const why = failed
        ? causeOf(failed)
        : notReadyBecause(mappingIn(answers.node.out, 'the node'), lease, { started, now });
      return why && `${node} is not Ready: ${why}`;
    });
    return { result: {} };
  },
});

export const kubeletBlame = defineModule({
  name: 'kubelet_blame',
  description: "Fails with a message. If the host's kubelet keeps ending, its own last error comes first.",
  example: 'kubelet_blame: { msg: The node did not join. }',
  args: { msg: { type: 'str', required: true, description: 'What failed.' } },
  volatile: true,
  async plan({ msg }, context) {
    const { cause } = await ask(context, {
      cause: sh`! systemctl show kubelet --property NRestarts | grep -qx NRestarts=0 && ${KUBELET_ERROR}`,
    });
    throw new TaskFailure(cause.out.trim() ? `The kubelet keeps ending: ${causeIn(cause.out)}\n${msg}` : msg);
  },
});
