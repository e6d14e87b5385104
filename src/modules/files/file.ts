import { posix } from 'node:path';
import { lines, type Script, sh } from '../../transport/script.js';
import type { Arguments } from '../arguments.js';
import { type Context, type Diff, defineModule, type Plan, succeeded, TaskFailure } from '../module.js';
import { adjustment, attributeArguments, describe, finalMode, setAttributes } from './attributes.js';
import { stateDiff } from './diff.js';
import { flagChange, flagsArgument } from './flags.js';
import { type Found, inspect, parseStat, STAT_FORMAT } from './inspect.js';
import { planHardLink, planSymlink } from './link.js';
import { sampleTree, type Tree, treeAdjustment, treeOpening } from './recurse.js';
import { wantedTime } from './times.js';
import { makeFolders, planRemove } from './write.js';

const TIME_FORMAT = { type: 'str', default: '%Y%m%d%H%M.%S', description: 'The format of that time.' } as const;

const args = {
  path: { type: 'str', required: true, aliases: ['dest', 'name'], description: 'The path on the host.' },
  state: {
    type: 'str',
    choices: ['absent', 'directory', 'file', 'hard', 'link', 'touch'],
    description: 'What should be there. `file` creates nothing. By default the path must exist, and stays what it is.',
  },
  src: { type: 'str', description: 'What a link points to.' },
  recurse: { type: 'bool', default: false, description: 'Set the attributes of everything in a folder too.' },
  force: {
    type: 'bool',
    default: false,
    description: 'Make a link even if `src` is missing, or a file or an empty folder is in the way.',
  },
  follow: { type: 'bool', default: true, description: 'Set the attributes of what a link points to.' },
  modification_time: { type: 'str', description: 'A time, `now` or `preserve`. The default is `now` for `touch`.' },
  modification_time_format: TIME_FORMAT,
  access_time: { type: 'str', description: 'A time, `now` or `preserve`. The default is `now` for `touch`.' },
  access_time_format: TIME_FORMAT,
  ...attributeArguments,
  attributes: flagsArgument,
} as const;

const NO_TREE: Tree = { samples: [] };

type FileArguments = Arguments<typeof args>;

export const file = defineModule({
  name: 'file',
  description: 'Makes or removes folders, links and empty files, and sets their attributes.',
  example: 'file: { path: /etc/containerd/certs.d, state: directory, mode: "0755" }',
  args,
  singleDiff: true,
  writes: {
    argument: 'path',
    kind: 'attributes',
    byState: { directory: 'folder', touch: 'entry', link: 'entry', hard: 'entry', absent: 'removal' },
  },
  plan(given, context) {
    const state = given.state ?? (given.recurse ? 'directory' : undefined);
    if (given.recurse && state !== 'directory')
      throw new TaskFailure("recurse option requires state to be 'directory'");
    const isLink = state === 'link' || state === 'hard';
    if (isLink && [given.modification_time, given.access_time].some((time) => time && time !== 'preserve')) {
      throw new TaskFailure('the times of a link cannot be set: set those of what it points to in another task');
    }
    if (given.attributes && (isLink || given.recurse)) {
      throw new TaskFailure('attributes is for a single file or folder, not for links or with recurse');
    }
    if (state === 'link') return planSymlink(given, context);
    if (state === 'hard') return planHardLink(given, context);
    if (given.src !== undefined) throw new TaskFailure("src option requires state to be 'link' or 'hard'");
    return state === 'absent' ? planRemove(context, given.path) : planPresent(given, state, context);
  },
});

async function planPresent(
  given: FileArguments,
  state: 'directory' | 'file' | 'touch' | undefined,
  context: Context,
): Promise<Plan> {
  const byDefault = state === 'touch' ? 'now' : 'preserve';
  const [found, tree, modified, accessed] = await Promise.all([
    inspect(context, given),
    given.recurse ? sampleTree((script) => context.probe(script), given.path) : NO_TREE,
    wantedTime(context, '-m', given.modification_time ?? byDefault, given.modification_time_format),
    wantedTime(context, '-a', given.access_time ?? byDefault, given.access_time_format),
  ]);
  const { path, stat } = found;
  const target = sh`${found.target}`;
  const result = { [state === 'touch' ? 'dest' : 'path']: path, ...describe(stat) };
  const steps: Script[] = [];
  const diffs: Diff[] = [];
  const openTree = treeOpening(given, found, tree);

  if (stat) {
    refuseOtherKind(found, state);
    for (const change of [treeAdjustment(given, found, tree.samples), adjustment(given, { ...found, stat })]) {
      if (!change) continue;
      steps.push(change.script(target));
      diffs.push(change.diff);
    }
  } else {
    steps.push(create(given, state, found, context));
    diffs.push(stateDiff(path, 'absent', state === 'directory' ? state : 'file'));
  }
  for (const [name, time] of [
    ['mtime', modified],
    ['atime', accessed],
  ] as const) {
    if (!time || (time.seconds !== undefined && time.seconds === stat?.[name])) continue;
    steps.push(
      given.recurse
        ? sh`find ${target}/ ! -type l -exec touch -c ${time.options} {} + || exit`
        : sh`touch -c ${time.options} ${target} || exit`,
    );
    if (stat) diffs.push({ path, before: `${name}: ${stat[name]}\n`, after: `${name}: ${time.seconds ?? 'now'}\n` });
  }
  const flags = !stat && flagChange(given.attributes)?.set(target);
  if (flags) steps.push(flags);
  if (steps.length === 0) return { result: { ...result, changed: false } };
  return {
    result: { ...result, changed: true },
    diffs,
    apply: async (host) => {
      await openTree?.(host);
      const output = await host.run(lines(...steps, sh`stat -c ${STAT_FORMAT} ${target}`), { leavesNoDaemon: true });
      return describe(parseStat(succeeded(output, `${stat ? 'change' : 'make'} ${path}`).stdout.toString()));
    },
  };
}

function refuseOtherKind({ path, stat }: Found, state: string | undefined): void {
  const kind = stat?.kind;
  if (state === 'directory' && kind !== 'directory')
    throw new TaskFailure(`${path} already exists as a ${kind}`, { path });
  if (state === 'file' && (kind === 'directory' || kind === 'link')) {
    throw new TaskFailure(`file (${path}) is ${kind}, cannot continue`, { path, state: kind });
  }
}

function create(given: FileArguments, state: string | undefined, found: Found, context: Context): Script {
  const { path, target } = found;
  if (state === 'directory') return makeFolders(target, found, given);
  if (state !== 'touch') throw new TaskFailure(`file (${path}) is absent, cannot continue`, { path, state: 'absent' });
  if (found.firstMissing !== target && !context.check) {
    throw new TaskFailure(`could not touch ${path}: the folder ${posix.dirname(target)} does not exist`, { path });
  }
  const mode = given.mode === undefined ? undefined : finalMode(given, found.umask, false);
  // A file that is to be private is never open to others, not even while it is empty.
  return lines(
    mode !== undefined && sh`umask 077`,
    sh`true >>${target} || exit`,
    setAttributes(sh`${target}`, given, mode),
  );
}
