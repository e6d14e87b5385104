import { codec } from '../../document/bytes.js';
import { lines, type Script, sh } from '../../transport/script.js';
import { type Context, type Host, type Plan, type Result, succeeded, TaskFailure } from '../module.js';
import { contentOf, digest } from './content.js';
import { contentDiff } from './diff.js';
import { type Found, inspect, inspectScript, parseFound, type Question } from './inspect.js';
import { installed, receive } from './install.js';
import { type Destination, planAttributes, replaceScript } from './write.js';

/** The new text, or undefined for no file. `result` joins the task's result. */
export type Edited = string | undefined | { readonly text: string | undefined; readonly result: Result };

/** Gets the file's text, or undefined if there is no file. It may be called again, so it must have no side effects. */
export type Edit = (text: string | undefined) => Edited;

export interface EditedFile extends Destination {
  readonly encoding?: string;
}

export const EDIT_LIMIT = 30 * 1024 * 1024;
const OVERTAKEN = 98;
const ATTEMPTS = 20;

/**
 * Reads a text file, edits it here and writes it back if it differs. Bytes that are not UTF-8 come back as they
 * were. If someone else changes the file in between, the edit is made again on their version. Links are followed
 * unless `follow` is false.
 */
export async function planEdit(context: Context, destination: EditedFile, edit: Edit): Promise<Plan> {
  const question: Question = { follow: true, ...destination, read: EDIT_LIMIT + 1 };
  const decide = (found: Found): Plan => decideEdit(context, destination, found, edit);
  const plan = decide(await inspect(context, question));
  const { apply } = plan;
  if (!apply) return plan;

  const again = async (host: Host): Promise<Result> => {
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const next = decide(parseFound(question, await host.run(inspectScript(question))));
      const result = await next.apply?.(host);
      if (!result?.overtaken) return { ...next.result, ...result };
    }
    throw new TaskFailure(`could not edit ${destination.path}: something else keeps changing it`);
  };
  return {
    ...plan,
    apply: async (host) => {
      const result = await apply(host);
      return result?.overtaken ? inTurn(destination.path, () => again(host)) : result;
    },
  };
}

function decideEdit(context: Context, destination: EditedFile, found: Found, edit: Edit): Plan {
  const { path, stat, bytes } = found;
  if (stat && !bytes) throw new TaskFailure(`${path} is a ${stat.kind}, not a regular file`, { rc: 256 });
  if (bytes && bytes.length > EDIT_LIMIT) throw new TaskFailure(`${path} is over 30 MB, the most that can be edited`);
  const { decode, encode } = codec(destination.encoding);
  const before = bytes && decode(bytes);
  const edited = edit(before);
  const { text, result } = typeof edited === 'object' ? edited : { text: edited, result: {} };
  if (text === before) {
    const plan = planAttributes(destination, found);
    return { ...plan, result: { ...result, changed: plan.result.changed } };
  }
  const content = text === undefined ? undefined : contentOf(encode(text));
  const guard = unchangedSince(found);
  const script = content
    ? replaceScript(context, destination, found, receive(content), guard)
    : lines(sh`p=${found.target}`, guard, sh`rm -f "$p"`);
  return {
    result: { ...result, changed: true },
    diffs: context.diff ? [contentDiff(found, content)] : [],
    apply: async (host) => {
      const stdin = content?.from as Buffer | undefined;
      const output = await host.run(script, { stdin, leavesNoDaemon: !destination.validate });
      if (output.rc === OVERTAKEN) return { overtaken: true };
      if (!content) return void succeeded(output, `remove ${path}`);
      const { backup_file } = installed(output, path);
      return backup_file === undefined ? undefined : { backup_file };
    },
  };
}

/** Locks the folder, where flock exists, so that no other edit comes between this check and the rename. */
function unchangedSince({ bytes }: Found): Script {
  const unchanged = bytes
    ? sh`[ "$(cat "$p" 2>/dev/null | sha256sum)" = ${`${digest('sha256', bytes)}  -`} ]`
    : sh`[ ! -e "$p" ]`;
  return sh`case $p in */*) d=\${p%/*}/;; *) d=.;; esac
if [ -r "$d" ]; then exec 9<"$d"; flock -n 9 2>/dev/null || timeout 10 flock 9 2>/dev/null; fi
${unchanged} || exit ${OVERTAKEN}`;
}

const turns = new Map<string, Promise<unknown>>();

/** Edits that lost a race queue up, or a hundred hosts that add a line to one file would each lose many times. */
function inTurn(path: string, step: () => Promise<Result>): Promise<Result> {
  const turn = (turns.get(path) ?? Promise.resolve()).then(step, step);
  turns.set(path, turn);
  return turn;
}
