import { posix } from 'node:path';
import type { Value } from '../../document/value.js';
import { lines, type Script, sh } from '../../transport/script.js';
import type { ArgumentSpec } from '../arguments.js';
import { type Context, type Plan, type Result, succeeded, TaskFailure } from '../module.js';
import { type Attributes, adjustment, attributeArguments, describe, finalMode, setAttributes } from './attributes.js';
import { type Content, contentOf, SMALL_FILE } from './content.js';
import { contentDiff, stateDiff } from './diff.js';
import { flagsArgument } from './flags.js';
import { type Found, inspect, parseStat, STAT_FORMAT } from './inspect.js';
import { type InstallOptions, inputOf, installed, installScript, receive, validateCommand } from './install.js';

export const writeArguments = {
  ...attributeArguments,
  attributes: flagsArgument,
  backup: { type: 'bool', default: false, description: 'Keep the old file under a name with the date in it.' },
  validate: {
    type: 'str',
    check: (command: Value): void => void (command && validateCommand(String(command))),
    description: 'A command that must accept the new file before it is put in place. `%s` stands for its path.',
  },
  unsafe_writes: {
    type: 'bool',
    default: false,
    description: 'Write in place if the file cannot be replaced by a rename, as with a bind mount.',
  },
} as const satisfies ArgumentSpec;

export interface Destination extends InstallOptions {
  readonly path: string;
  /** If `path` is a folder or ends in a slash, the file gets this name in it. */
  readonly nameInFolder?: string;
  /** Write to where a link points, instead of replacing the link. */
  readonly follow?: boolean;
  /** False leaves an existing file as it is. */
  readonly force?: boolean;
  /** Make missing folders above the file, with these attributes. */
  readonly parents?: boolean | Attributes;
}

/** Makes a file hold `data` with the given attributes: one probe, and one script if anything differs. */
export async function planWrite(
  context: Context,
  destination: Destination,
  data: string | Buffer | Content,
): Promise<Plan> {
  const content = typeof data === 'string' || Buffer.isBuffer(data) ? contentOf(data) : data;
  return decideWrite(context, destination, await inspectForWrite(context, destination, content), content);
}

/** The probe of `planWrite`. Knowing the content spares the host from hashing a file of another size. */
export function inspectForWrite(
  context: Context,
  destination: Destination,
  content?: Pick<Content, 'size' | 'secret'>,
): Promise<Found> {
  const shown = context.diff && !content?.secret && (content?.size ?? 0) <= SMALL_FILE;
  const sum = destination.force !== false && (content?.size ?? true);
  return inspect(context, { ...destination, sum, read: shown ? SMALL_FILE : undefined });
}

export function decideWrite(context: Context, destination: Destination, found: Found, content: Content): Plan {
  const result = { dest: found.path, checksum: content.sha1 };
  if (found.stat && destination.force === false) return { result: { changed: false, dest: found.path } };
  if (found.stat?.kind === 'file' && found.sum === content.sha256) return planAttributes(destination, found, result);
  const script = replaceScript(context, destination, found, receive(content));
  return {
    result: { ...result, changed: true },
    diffs: context.diff ? [contentDiff(found, content)] : [],
    apply: async (host) => {
      const options = { stdin: inputOf(content, host), leavesNoDaemon: !destination.validate };
      return installed(await host.run(script, options), found.path);
    },
  };
}

/** Checks that the file can be written, and gives the script that does it. See `installScript`. */
export function replaceScript(
  context: Context,
  destination: Destination,
  found: Found,
  fill: Script,
  guard?: Script,
): Script {
  const { stat, target, firstMissing } = found;
  if (stat && stat.kind !== 'file' && stat.kind !== 'link') {
    throw new TaskFailure(`${found.path} is a ${stat.kind}, not a regular file`);
  }
  const folder = posix.dirname(target);
  const noFolder = firstMissing !== undefined && firstMissing !== target;
  // Under --check, an earlier task may be the one that would have made the folder.
  if (noFolder && !destination.parents && !context.check) {
    throw new TaskFailure(`Destination directory ${folder} does not exist`);
  }
  const parents = typeof destination.parents === 'object' ? destination.parents : {};
  return lines(noFolder && makeFolders(folder, found, parents), installScript(found, destination, fill, guard));
}

/** Makes `folder` and the missing ones above it, and gives each of them the attributes. */
export function makeFolders(folder: string, found: Found, attributes: Attributes): Script {
  const made = [folder];
  for (let above = posix.dirname(folder); above.length >= (found.firstMissing ?? folder).length; ) {
    if (above === made.at(-1) || above === '.') break;
    made.push(above);
    above = posix.dirname(above);
  }
  const mode = attributes.mode === undefined ? undefined : finalMode(attributes, found.umask, true);
  return lines(sh`mkdir -p ${folder} || exit`, setAttributes(sh`${made}`, attributes, mode));
}

/** Gives what is there its attributes and leaves its content alone. */
export function planAttributes(wanted: Attributes, found: Found, result: Result = {}): Plan {
  const { stat, target } = found;
  const change = stat && adjustment(wanted, { ...found, stat });
  if (!change) return { result: { ...result, ...describe(stat), changed: false } };
  return {
    result: { ...result, ...describe(stat), changed: true },
    diffs: [change.diff],
    apply: async (host) => {
      const output = await host.run(lines(change.script(sh`${target}`), sh`stat -c ${STAT_FORMAT} ${target}`));
      return describe(parseStat(succeeded(output, `set the attributes of ${target}`).stdout.toString()));
    },
  };
}

/** Makes sure that nothing is at `path`. A folder goes with all that is in it. */
export async function planRemove(context: Context, path: string): Promise<Plan> {
  const found = await inspect(context, { path });
  const result = { path: found.path, state: 'absent' };
  if (!found.stat) return { result: { ...result, changed: false } };
  if (posix.normalize(found.target) === '/') throw new TaskFailure(`refusing to remove ${path}, the root folder`);
  return {
    result: { ...result, changed: true },
    diffs: [stateDiff(found.path, found.stat.kind, 'absent')],
    apply: async (host) => {
      succeeded(await host.run(sh`rm -rf ${found.target}`), `remove ${found.path}`);
      return undefined;
    },
  };
}
