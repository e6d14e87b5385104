import { type Command, Option } from 'commander';
import { shortPath } from '../document/print.js';
import type { Prepared } from '../load/prepare.js';
import { answerReport } from '../report/answer.js';
import { jsonReport } from '../report/json.js';
import type { RetryCommand } from '../report/recap.js';
import { TextReport } from '../report/text.js';
import type { RunEvent } from '../run/events.js';
import type { Prompt } from '../transport/connection.js';
import { commandLine } from '../transport/script.js';
import { isSecretName, MASK } from '../vars/secrets.js';
import { wantsColor } from './diagnostics.js';

export interface ReportOptions {
  readonly output?: 'text' | 'json';
  readonly junit?: string;
  readonly report?: string;
  readonly verbose?: number;
  readonly failOnChange?: boolean;
  /** Prints the playbook's answer in place of the log, unless that is verbose. */
  readonly answerOnly?: boolean;
  /** For a command that is a front to a playbook: the words that run it again. It is never retried on some hosts only. */
  readonly again?: () => readonly string[];
}

export interface Reports {
  onEvent(event: RunEvent): void;
  /** The prompt, made to keep the live view out of its way. */
  readonly prompt?: Prompt;
  /** Prints what is still held back. */
  close(): void;
  /** False if a report file could not be written after all. */
  saved(): boolean;
}

type Screen = Omit<Reports, 'saved'>;

/** The options as they were typed, for the command that retries a run. */
const typed: { readonly flag: string; readonly value?: string }[] = [];

/** Call it after the command's other options have been added. */
export function addReportOptions(command: Command): Command {
  command
    .addOption(new Option('--output <format>', 'json prints one object per line').choices(['text', 'json']))
    .option('--junit <file>', 'write the results as JUnit XML')
    .option('--report <file>', 'write the results as one HTML page');
  for (const option of command.options) {
    command.on(`option:${option.name()}`, (value?: string) =>
      typed.push({ flag: option.short ?? `--${option.name()}`, value }),
    );
  }
  return command;
}

/** Throws InputError if a report could not be written, so that this is known before the run. */
export async function openReports(
  options: ReportOptions & { readonly playbook: string; readonly prompt?: Prompt },
  prepared: Prepared,
): Promise<Reports> {
  const { secrets } = prepared.resolver.loader;
  const command: RetryCommand = (hosts) => {
    const kept = typed.filter(({ flag }) => !hosts || options.again || (flag !== '-l' && flag !== '--shard'));
    const flags = kept.flatMap(({ flag, value }) =>
      value === undefined ? [flag] : [flag, namesSecret(value) ? MASK : secrets.mask(value)],
    );
    if (options.again) return commandLine([...options.again(), ...flags]);
    return commandLine(['tsplay', 'run', options.playbook, ...flags, ...(hosts ? ['-l', hosts.join(',')] : [])]);
  };
  const summary = process.env.GITHUB_STEP_SUMMARY || undefined;
  const files =
    (options.junit ?? options.report ?? summary) === undefined
      ? undefined
      : (await import('./report-files.js')).openReportFiles(
          { junit: options.junit, html: options.report, summary },
          { playbook: shortPath(options.playbook), failOnChange: options.failOnChange ?? false, command },
        );
  const screen = screenFor(options, command);
  return {
    ...screen,
    onEvent(event) {
      screen.onEvent(event);
      files?.onEvent(event);
    },
    saved: () => files?.written() ?? true,
  };
}

/** The mask knows only the secrets that the run has read, and a failed run may not have come to this one. */
function namesSecret(value: string): boolean {
  return [...value.matchAll(/(\w+)["']?\s*[:=]/g)].some(([, name = '']) => isSecretName(name));
}

function write(text: string): void {
  process.stdout.write(text);
}

function screenFor(options: ReportOptions & { readonly prompt?: Prompt }, retry: RetryCommand): Screen {
  const json = options.output === 'json';
  const plain = (onEvent: Screen['onEvent']): Screen => ({ onEvent, prompt: options.prompt, close: () => undefined });
  if (options.answerOnly && (json || !options.verbose))
    return plain(answerReport({ json, write, writeAside: (text) => void process.stderr.write(text) }));
  return json ? plain(jsonReport(write)) : textScreen(options, retry);
}

function textScreen({ prompt, verbose }: ReportOptions & { readonly prompt?: Prompt }, retry: RetryCommand): Screen {
  const { stdout, env } = process;
  // Some CI runners give a job a terminal, and then keep every frame in its log.
  const live = stdout.isTTY && env.TERM !== 'dumb' && !env.CI;
  const size = (): { columns: number; rows: number } => ({ columns: stdout.columns || 80, rows: stdout.rows || 24 });
  const report = new TextReport({
    write,
    size: live ? size : undefined,
    color: wantsColor(stdout),
    verbose: Boolean(verbose),
    retry,
  });
  let watching = !live;
  process.once('exit', () => report.close());
  return {
    onEvent(event) {
      // Not sooner: until the run starts, a signal must still end the program.
      if (!watching)
        for (const signal of ['SIGINT', 'SIGTERM'] as const) process.prependListener(signal, () => report.erase());
      watching = true;
      report.onEvent(event);
    },
    prompt: prompt && ((question, how): Promise<string> => report.pausedFor(() => prompt(question, how))),
    close: () => report.close(),
  };
}
