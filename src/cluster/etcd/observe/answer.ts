import { type Output, type Script, sh, type TaskFailure } from '../../../modules/authoring.js';
import { Unreadable } from '../../observe/answers.js';

/** What a script printed, as it is. */
export interface Answer {
  readonly rc: number;
  readonly stdout: string;
  readonly stderr: string;
}

/** Runs a read-only script on a host. `about` names what is asked for, in errors and in recordings. */
export type Ask = (about: string, script: Script) => Promise<Answer>;

/** The exit status by which a script says that the thing is not there. Any other failure is an error. */
export const ABSENT = 44;

export const answerOf = ({ rc, stdout, stderr }: Output): Answer => ({
  rc,
  stdout: stdout.toString(),
  stderr: stderr.toString(),
});

export function askWith(probe: (script: Script) => Promise<Output>): Ask {
  return async (_about, script) => answerOf(await probe(script));
}

export function unreadable(about: string, cause: string): TaskFailure {
  return new Unreadable(about, cause);
}

export function unexpected(about: string, text: string): TaskFailure {
  return unreadable(about, text.trim() ? `${JSON.stringify(text.trim().slice(0, 200))} is unexpected` : 'it is empty');
}

export function failure(about: string, { rc, stderr }: Answer): TaskFailure {
  return unreadable(about, stderr.trim() || `exit status ${rc}`);
}

/** The output of a script that may exit with ABSENT. */
export async function textIfAny(ask: Ask, about: string, script: Script): Promise<string | null> {
  const answer = await ask(about, script);
  if (answer.rc === ABSENT) return null;
  if (answer.rc !== 0) throw failure(about, answer);
  return answer.stdout;
}

export async function text(ask: Ask, about: string, script: Script): Promise<string> {
  const answer = await ask(about, script);
  if (answer.rc !== 0) throw failure(about, answer);
  return answer.stdout;
}

export function fileIfAny(ask: Ask, path: string): Promise<string | null> {
  return textIfAny(ask, path, sh`[ -e ${path} ] || exit ${ABSENT}; cat -- ${path}`);
}

export const linesOf = (output: string): string[] => output.split('\n').filter((line) => line !== '');

/** Entries of the form KEY=VALUE. An error does not show the entry, which may be a secret. */
export function pairs(about: string, entries: readonly string[]): Record<string, string> {
  return Object.fromEntries(
    entries.map((entry, index) => {
      const at = entry.indexOf('=');
      if (at < 1) throw unreadable(about, `entry ${index + 1} is not of the form KEY=VALUE`);
      return [entry.slice(0, at), entry.slice(at + 1)];
    }),
  );
}

export function parseJson(about: string, output: string): unknown {
  try {
    return JSON.parse(output);
  } catch {
    throw unreadable(about, 'it is not JSON');
  }
}

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
