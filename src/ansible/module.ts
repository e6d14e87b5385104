import { encode } from '../document/bytes.js';
import { type Dict, isDict, own, type Value } from '../document/value.js';
import { runJob } from '../modules/commands/job.js';
import {
  type Context,
  type Diff,
  defineModule,
  type Host,
  type Module,
  type Result,
  TaskFailure,
} from '../modules/module.js';
import { isStatic } from '../playbook/fields.js';
import { isTemplate } from '../template/compile.js';
import { toJson } from '../template/filters/json.js';
import { toText } from '../template/text.js';
import { type Output, ShellError } from '../transport/connection.js';
import { Script } from '../transport/script.js';
import type { Raw } from '../vars/layer.js';
import type { Helper } from './helper.js';
import { listenerFor } from './variables.js';

/** A module's full name, and the action plugin that runs it. */
export interface Action {
  readonly name: string;
  readonly action: string;
  /** Its name in `module_defaults`, which is the action plugin's if a redirect leads there. */
  readonly knownAs: string;
}

interface Garbled {
  readonly rc: number;
  readonly stdout: string;
  readonly stderr: string;
  /** Empty if it was left to the host to find a Python. */
  readonly interpreter: string;
}

/** Where an action has come to: it needs a command run, or has ended. */
type Stop =
  | { readonly command: string; readonly input: string; readonly isModule: boolean }
  | { readonly result: Dict }
  | { garbled: Garbled };

type Answer = Pick<Output, 'rc' | 'stdout' | 'stderr'>;

const NOT_FOUND = 127;
const RUNS_ONE_MODULE = /^ansible\.(?:builtin|legacy)\.normal$/;
const SHOWN_OUTPUT = 2000;
let started = 0;

/** A module that the user's Ansible packs and reads the answer of, and that tsplay's connection carries. */
export function ansibleModule(action: Action, helper: () => Helper): Module {
  return defineModule({
    name: action.knownAs,
    description: 'A module of Ansible.',
    example: '',
    args: {},
    open: true,
    volatile: true,
    supportsAsync: true,
    setsFacts: true,
    showsResult: action.name.endsWith('.debug'),
    searchFolder: action.name.includes('template') ? 'templates' : action.name.includes('var') ? 'vars' : undefined,
    plan(_, context) {
      // Such a plugin may run other modules first, and has more to do after its own.
      if (context.background?.poll === 0 && !RUNS_ONE_MODULE.test(action.action))
        throw new TaskFailure(`${action.name} cannot run with "poll: 0". Leave "poll" out, to wait for it.`);
      const diffs: Diff[] = [];
      const run = async (host: Host): Promise<Result> => {
        const result = await perform(action, helper(), host, context);
        diffs.push(...[result.diff].flat().flatMap(diffOf));
        return result;
      };
      return { result: { changed: false }, diffs, apply: run, rehearse: run };
    },
  });
}

async function perform(action: Action, helper: Helper, host: Host, context: Context): Promise<Result> {
  const id = started++;
  const listener = listenerFor(context.scope, context.warn);
  const { background, check } = context;
  const command = { cmd: action.name, chdir: null, strip: false };
  const abandon = (): void => {
    if (helper.running) helper.call('resumeAction', { id, output: null });
  };
  let job: Dict | undefined;
  let printed: Dict | undefined;
  const run = async (script: Script, stdin?: Buffer): Promise<Answer> => {
    if (!background || background.poll === 0 || check) return host.run(script, { stdin });
    const ended = await runJob(host, context, { command, script, stdin, ...background });
    job = { ansible_job_id: ended.ansible_job_id ?? null, started: true, finished: true };
    if (ended.stderr) printed = { stderr: ended.stderr };
    return answerOf(ended, job);
  };
  let stop = helper.call<Stop>('startAction', { id, ...action, ...request(context) }, listener);
  while ('command' in stop) {
    const stdin = stop.input === '' ? undefined : Buffer.from(stop.input, 'base64');
    if (background?.poll === 0 && stop.isModule) {
      abandon();
      const started = { command: { ...command, isModule: true }, script: new Script(stop.command), stdin };
      return { ...(await runJob(host, context, { ...started, ...background })), changed: !check };
    }
    const { rc, stdout, stderr } = await run(new Script(stop.command), stdin).catch((error: unknown) => {
      abandon();
      throw error;
    });
    const output = { rc, stdout: stdout.toString('base64'), stderr: stderr.toString('base64') };
    stop = helper.call<Stop>('resumeAction', { id, output }, listener);
  }
  if ('garbled' in stop) throw garbledError(action.name, stop.garbled);
  const { result } = stop;
  if (background?.poll === 0 && !result.failed && !result.skipped)
    context.warn(`${action.name} cannot be left running, so it was waited for in spite of "poll: 0"`);
  const failed = result.failed ?? (result.rc !== undefined && String(result.rc) !== '0');
  return { ...printed, ...result, ...job, changed: Boolean(result.changed), failed: Boolean(failed) || undefined };
}

/** What a job printed. One that was stopped or killed has no answer. */
function answerOf({ rc, stdout, stderr, msg, stopped }: Result, job: Dict): Answer {
  if (typeof rc !== 'number' || stopped) throw new TaskFailure(String(msg), job);
  return { rc, stdout: encode(String(stdout)), stderr: encode(String(stderr)) };
}

function request({ controller, check, diff, noLog, scope, target }: Context): Dict {
  const { own, delegate = own } = controller.routes();
  const local = delegate.target.kind === 'local';
  const { all = [] } = target.get('groups') as Record<string, Value[]>;
  return {
    args: controller.extraArgs,
    literals: Object.keys(controller.writtenArgs).filter((name) => isLiteral(controller.writtenArgs[name] ?? null)),
    check,
    diff,
    noLog,
    local,
    // As in Ansible, a localhost that no inventory declares uses Ansible's own Python, which has its libraries.
    implicit: local && !all.includes(target.get('inventory_hostname') ?? null),
    interpreter: target.get('ansible_python_interpreter') ?? null,
    searchPath: [...scope.searchPath],
  };
}

/** A plugin may evaluate what the task spells out as an expression, but never what a variable or a host gave. */
function isLiteral(raw: Raw): boolean {
  return isStatic(raw) && !isTemplate(JSON.stringify(raw), 'jinja');
}

/** Neither error is a verdict of the module's, so `failed_when` cannot turn it into a success. */
function garbledError(name: string, { rc, stdout, stderr, interpreter }: Garbled): Error {
  if (rc === NOT_FOUND && stdout === '' && (interpreter === '' || stderr.includes(interpreter))) {
    const fix = /^$|python/.test(interpreter) ? 'Install python3 there, or set ansible_python_interpreter.' : '';
    return new Error(`${name} needs ${interpreter || 'Python'} on the host, which does not have it. ${fix}`.trim());
  }
  const shown = Object.entries({ stdout, stderr }).flatMap(([stream, text]) =>
    text.trim() === '' ? [] : `\n${stream}: ${tail(text.trim())}`,
  );
  return new ShellError(
    `${name} printed no result in JSON and exited with status ${rc}, so what it did is unknown${shown.join('')}`,
  );
}

/** Cut at a line's end where there is one, since half a secret would not be masked. */
function tail(text: string): string {
  const cut = text.lastIndexOf('\n', text.length - SHOWN_OUTPUT);
  return cut > 0 ? `...${text.slice(cut)}` : text;
}

/** A module may give its diff as finished text: a unified diff, or a report such as apt's. */
function sidesOf(prepared: string): [before: string, after: string] {
  const hunks = prepared.search(/^@@ -/m);
  if (hunks < 0) return ['', prepared];
  const lines = prepared.slice(hunks).split('\n');
  const side = (marks: RegExp): string =>
    lines.flatMap((line) => (marks.test(line) ? `${line.slice(1)}\n` : [])).join('');
  return [side(/^[ -]/), side(/^[ +]/)];
}

function diffOf(diff: Value | undefined): Diff[] {
  if (!isDict(diff)) return [];
  const side = (key: string): string => {
    const value = own(diff, key) ?? '';
    return typeof value === 'string'
      ? value
      : `${toJson(value, { indent: '    ', sortKeys: true, ensureAscii: false })}\n`;
  };
  const header = own(diff, 'after_header') ?? own(diff, 'before_header');
  const [before, after] = own(diff, 'prepared') ? sidesOf(side('prepared')) : [side('before'), side('after')];
  return before === after ? [] : [{ path: header ? toText(header) : undefined, before, after }];
}
