import { type Command, InvalidArgumentError, Option } from 'commander';
import { inputError } from '../document/diagnostic.js';
import { shortPath } from '../document/print.js';
import { DEFAULT_FORKS } from '../load/options.js';
import { prepare } from '../load/prepare.js';
import { DEFAULT_LOCK_TIMEOUT, EXIT, type RunSettings } from '../run/options.js';
import { execute } from '../run/run.js';
import { printDiagnostics } from './diagnostics.js';
import { describeDialect } from './dialect.js';
import { addInputOptions, type InputOptions, repeatable } from './inputs.js';
import { listHosts, listTasks } from './listings.js';
import { terminalPrompt } from './prompt.js';
import { addReportOptions, openReports, type ReportOptions } from './reports.js';
import { watchSignals } from './signals.js';

export interface Options extends InputOptions, RunSettings, ReportOptions {
  readonly verbose?: number;
  readonly timeout?: number;
  readonly sshCommonArgs?: string;
  readonly askPass?: boolean;
  readonly askBecomePass?: boolean;
  readonly listHosts?: boolean;
  readonly listTasks?: boolean;
  readonly syntaxCheck?: boolean;
}

export function register(program: Command): void {
  const command = program
    .command('run')
    .description('run a playbook')
    .argument('<playbook>', 'your own file, or a bundled one such as playbooks/add-node.yaml');
  addFleetOptions(addInputOptions(command))
    .option('-t, --tags <tags>', 'only tasks with one of these tags', commaList)
    .option('--skip-tags <tags>', 'no tasks with one of these tags', commaList)
    .option('--start-at-task <name>', 'pass over the tasks before this one')
    .option('-C, --check', 'change nothing, and say what would change')
    .option('-D, --diff', 'show how files change')
    .option('--fail-on-change', 'exit 3 if anything changed, or would')
    .option('--force-handlers', 'run notified handlers even on a host that has failed')
    .option('--flush-cache', 'forget the facts that earlier runs have cached')
    .option('--no-look-ahead', "send each task's probe only when the task is reached");
  addLoginOptions(addLockOptions(command))
    .option('--list-hosts', "list each play's hosts, and run nothing")
    .option('--list-tasks', "list each play's tasks, and run nothing")
    .option('--syntax-check', 'check the playbook, and run nothing')
    .option('-v, --verbose', "show each task's result", (_value, level?: number) => (level ?? 0) + 1);
  addReportOptions(command).action((playbook: string, options: Options) => runPlaybook(playbook, options));
}

export function addFleetOptions(command: Command): Command {
  return command
    .option('-l, --limit <pattern>', 'only these hosts; may be repeated', (value, earlier?: string) =>
      earlier ? `${earlier},${value}` : value,
    )
    .option('--shard <I/N>', 'only part I of the hosts, split N ways', parseShard)
    .option('-f, --forks <count>', `how many hosts work at a time (default: ${DEFAULT_FORKS})`, wholeNumber(1));
}

export function addLockOptions(command: Command): Command {
  return command
    .option('--drop-owed <handler>', 'forget that hosts are owed this handler; may be repeated', repeatable)
    .option(
      '--lock-timeout <seconds>',
      `how long to wait for another run's lock (default: ${DEFAULT_LOCK_TIMEOUT})`,
      wholeNumber(0),
    );
}

export function addLoginOptions(command: Command): Command {
  return command
    .option('-b, --become', 'run tasks through sudo')
    .option('--become-user <user>', 'the user to become (default: root)')
    .option('-K, --ask-become-pass', 'ask for the sudo password')
    .option('-u, --user <user>', 'the user to log in as')
    .option('-k, --ask-pass', 'ask for the SSH password')
    .option('--private-key <file>', 'the key to log in with')
    .addOption(new Option('-c, --connection <kind>', 'how to reach hosts').choices(['ssh', 'openssh', 'ssh2', 'local']))
    .option('-T, --timeout <seconds>', 'how long to wait for a connection', wholeNumber(1))
    .option('--ssh-common-args <options>', 'OpenSSH options, such as "-J bastion"');
}

export async function runPlaybook(playbook: string, options: Options): Promise<void> {
  const prompt = terminalPrompt();
  const settings = {
    ...options,
    playbook,
    prompt,
    verbosity: options.verbose,
    connectTimeout: options.timeout,
    sshArgs: options.sshCommonArgs,
  };
  const onlyLooks = options.listHosts || options.listTasks || options.syntaxCheck;
  const prepared = await prepare(settings, {
    needsHosts: !onlyLooks || options.listHosts === true,
    willRun: !onlyLooks,
  });
  if (onlyLooks) {
    printDiagnostics(prepared.resolver.loader.problems.all);
    const json = options.output === 'json';
    if (options.listHosts) process.stdout.write(listHosts(prepared, json));
    if (options.listTasks) process.stdout.write(listTasks(prepared, json));
    if (options.syntaxCheck && !json) process.stdout.write(`${shortPath(prepared.playbook.file)} is sound\n`);
    return;
  }
  const ask = async (flag: string, variable: string, question: string): Promise<string> => {
    if (!prompt)
      throw inputError(`${flag} needs a terminal to ask on`, undefined, `Set ${variable} instead, in a vault.`);
    return prompt(question, { secret: true });
  };
  if (options.output !== 'json' && !options.answerOnly) {
    const line = describeDialect(prepared, options.templating);
    process.stderr.write(`${prepared.resolver.loader.secrets.mask(line)}\n`);
  }
  const reports = await openReports(settings, prepared);
  const password = options.askPass ? await ask('-k', 'ansible_password', 'SSH password: ') : undefined;
  const becomePassword = options.askBecomePass
    ? (await ask('-K', 'ansible_become_password', 'sudo password: ')) || password
    : undefined;
  const { exitCode } = await execute(prepared, {
    ...settings,
    password,
    becomePassword,
    ...watchSignals(),
    prompt: reports.prompt,
    onEvent(event) {
      reports.onEvent(event);
      options.onEvent?.(event);
    },
  }).finally(reports.close);
  process.exitCode = exitCode || (reports.saved() ? EXIT.success : EXIT.failed);
}

function commaList(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...value.split(',').map((item) => item.trim())].filter(Boolean);
}

export function wholeNumber(least: number): (value: string) => number {
  return (value) => {
    if (/^\d{1,9}$/.test(value) && Number(value) >= least) return Number(value);
    throw new InvalidArgumentError(`It must be a whole number, at least ${least}.`);
  };
}

function parseShard(value: string): RunSettings['shard'] {
  const [index = 0, count = 0] = /^(\d{1,9})\/(\d{1,9})$/.exec(value)?.slice(1).map(Number) ?? [];
  if (index >= 1 && index <= count) return { index, count };
  throw new InvalidArgumentError('A shard is I/N with I from 1 to N, such as 2/4.');
}
