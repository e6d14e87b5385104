// Waiting for a new process to be healthy. The one from before never passes for it.
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Value } from '../../document/value.js';
import { type Context, defineModule, TaskFailure } from '../../modules/module.js';
import { type Script, sh } from '../../transport/script.js';
import { ask, causeOf, linesOf, textOf } from '../observe/answers.js';
import { mappingIn, textAt, valueAt } from '../observe/documents.js';
import { flagsIn } from '../observe/kubelet.js';
import {
  COMPONENTS,
  type Component,
  causeIn,
  KUBELET_ERROR,
  listensOn,
  manifestOf,
  PROCESSES,
  readProcesses,
} from '../observe/running.js';
import { healthQuestion, unhealthyBecause } from '../reconfigure/component-health.js';
import { holderOf } from '../reconfigure/manifest.js';

const POLL_MS = 3000;
const REQUEST_SECONDS = 30;

/** `lacking` says what is still missing, and throws if waiting will not help. Success must last for `times` polls. */
export async function until(
  context: Context,
  seconds: number,
  times: number,
  lacking: () => Promise<string | undefined>,
): Promise<void> {
  const deadline = Date.now() + seconds * 1000;
  for (let passed = 0; ; await sleep(POLL_MS, undefined, { signal: context.signal })) {
    const why = await lacking();
    passed = why === undefined ? passed + 1 : 0;
    if (passed >= times) return;
    if (why !== undefined && Date.now() > deadline) throw new TaskFailure(`${why}, after ${seconds} s`);
  }
}

const timeout = { type: 'int', required: true, description: 'In seconds.' } as const;
const component = { type: 'str', required: true, choices: COMPONENTS, description: 'The component.' } as const;

/** The kubelet begins a log each time that it starts the container. The newest comes last. */
const logsOf = (name: Component): Script =>
  sh`ls -1rt /var/log/pods/kube-system_${name}-*/${name}/*.log 2>/dev/null; :`;

export const componentProcess = defineModule({
  name: 'component_process',
  description: "Returns the `pid` of a static pod's process, or 0, and the `logs` that it has so far.",
  example: 'component_process: { name: kube-apiserver }',
  args: { name: component },
  volatile: true,
  async plan({ name }, context) {
    const { processes, logs } = await ask(context, { processes: PROCESSES, logs: logsOf(name) });
    return { result: { pid: readProcesses(processes).get(name)?.pid ?? 0, logs: linesOf(logs, 'the logs') } };
  },
});

async function lastWords(context: Context, log: string | undefined): Promise<string> {
  if (log === undefined) return '';
  const { line } = await ask(context, {
    line: sh`text=$(cut -d ' ' -f 4- ${log}); { printf '%s\n' "$text" | grep . | tail -n 1; printf '%s\n' "$text" | grep -E '^(Error: |flag provided but|panic: |F[0-9]{4} )|"command failed"|"level":"fatal"'; } | tail -n 1 | cut -c 1-600`,
  });
  return line.out.trim() && `: ${causeIn(line.out)}`;
}

/** One start may fail for a passing reason, such as a port that the old process still has. */
const STARTS = 3;

export const componentWait = defineModule({
  name: 'component_wait',
  description:
    'Waits until a static pod runs as its manifest says, and stays healthy. It fails with the last error in its log.',
  example: 'component_wait: { name: kube-apiserver, timeout: 300 }',
  args: {
    name: component,
    after: {
      type: 'dict',
      default: {},
      description: 'The result of `component_process` from before the change. That process does not count.',
    },
    patient: {
      type: 'bool',
      default: false,
      description: 'Whether to go on waiting for one that has ended again and again.',
    },
    timeout,
  },
  volatile: true,
  async plan({ name, after, patient, timeout: seconds }, context) {
    const old = [after.logs ?? []].flat();
    const starts = new Set<string>();
    let [last, pid]: [string | undefined, number | undefined] = [undefined, undefined];
    await until(context, seconds, 1, async () => {
      const answers = await ask(context, {
        processes: PROCESSES,
        logs: logsOf(name),
        manifest: sh`cat ${manifestOf(name)}`,
      });
      const { words } = holderOf(name, mappingIn(textOf(answers.manifest, manifestOf(name)), manifestOf(name)));
      const process = readProcesses(answers.processes).get(name);
      const logs = linesOf(answers.logs, 'the logs').filter((log) => !old.includes(log));
      for (const log of logs) starts.add(log);
      last = logs.at(-1) ?? last;
      const seen = pid;
      pid = undefined;
      if (!process && !patient && starts.size >= STARTS) throw new TaskFailure(`${name} ends as soon as it starts`);
      if (!process) return `${name} is not running`;
      const plain = (all: readonly string[]): string[] =>
        all.filter((_, index) => !words[index]?.includes('$(')).toSorted();
      if (process.pid === after.pid || !isDeepStrictEqual(plain(process.words), plain(words)))
        return `the kubelet has not replaced ${name}; see its journal, and look for a copy of the manifest in its folder`;
      const { health } = await ask(context, { health: healthQuestion(name, process.words, REQUEST_SECONDS) });
      if (health.rc !== 0) return `${name} is not healthy (${unhealthyBecause(health)})`;
      pid = process.pid;
      return pid === seen ? undefined : `${name} has only just started`;
    }).catch(async (error) => {
      if (!(error instanceof TaskFailure)) throw error;
      throw new TaskFailure(error.message + (await lastWords(context, last)));
    });
    return { result: { pid } };
  },
});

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
