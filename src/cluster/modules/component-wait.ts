import { isDeepStrictEqual } from 'node:util';
import { defineModule, TaskFailure } from '../../modules/module.js';
import { type Script, sh } from '../../transport/script.js';
import { type Asker, ask, linesOf, textOf } from '../observe/answers.js';
import { mappingIn } from '../observe/documents.js';
import { COMPONENTS, type Component, causeIn, manifestOf, PROCESSES, readProcesses } from '../observe/running.js';
import { healthQuestion, unhealthyBecause } from '../reconfigure/component-health.js';
import { holderOf } from '../reconfigure/manifest.js';
import { REQUEST_SECONDS, STARTS, timeout, until } from './until.js';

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

/** The newest log may still be empty, and the kubelet deletes the oldest. */
export async function lastWords(context: Asker, logs: readonly string[]): Promise<string> {
  if (logs.length === 0) return '';
  const { line } = await ask(context, {
    line: sh`text=$(cut -d ' ' -f 4- ${logs} 2>/dev/null); { printf '%s\n' "$text" | grep . | tail -n 1; printf '%s\n' "$text" | grep -E '^(Error: |flag provided but|panic: |F[0-9]{4} )|"command failed"|"level":"fatal"'; } | tail -n 1 | cut -c 1-600`,
  });
  return line.out.trim() && `: ${causeIn(line.out)}`;
}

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
    let pid: number | undefined;
    let absences = 0;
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
      const seen = pid;
      pid = undefined;
      // A log is begun a moment before its process.
      absences = !process && starts.size >= STARTS ? absences + 1 : 0;
      if (!patient && absences > 1) throw new TaskFailure(`${name} ends as soon as it starts`);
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
      throw new TaskFailure(error.message + (await lastWords(context, [...starts])));
    });
    return { result: { pid } };
  },
});
