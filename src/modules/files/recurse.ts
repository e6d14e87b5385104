import type { Output } from '../../transport/connection.js';
import { lines, type Script, sh } from '../../transport/script.js';
import { type Context, type Host, succeeded } from '../module.js';
import { type Adjustment, type Attributes, adjustment, chcon, finalMode } from './attributes.js';
import { type Found, parseStat, type Stat } from './inspect.js';
import { octal } from './mode.js';
import { hostPath } from './path.js';

const OWNER_MAY_LIST = 0o500;

export interface Tree {
  /** One of each combination of kind, mode and owner below a folder: few, however large the tree is. */
  readonly samples: readonly Stat[];
  /** Set if a part could not be listed. */
  readonly refusal?: Output;
}

export async function sampleTree(run: Context['probe'], path: string): Promise<Tree> {
  const output = await run(sh`[ -d ${hostPath(path)} ] || exit 0; cd -P ${hostPath(path)} || exit
s=$(find . -mindepth 1 -exec stat -c 0:%f:%u:%g:::1:0:0:0:%U:%G: {} +); rc=$?; printf '%s\n' "$s" | sort -u; exit $rc`);
  const samples = output.stdout.toString().split('\n').filter(Boolean).map(parseStat);
  return { samples, refusal: output.rc === 0 ? undefined : output };
}

/**
 * For a tree that could not be listed whole: opens the folders that their owner may not list, and then adjusts what
 * they hid. It fails unless the wanted mode would open them too.
 */
export function treeOpening(
  wanted: Attributes,
  folder: Found,
  { samples, refusal }: Tree,
): ((host: Host) => Promise<void>) | undefined {
  if (!refusal) return undefined;
  const isOpen = (mode: number): boolean => (mode & OWNER_MAY_LIST) === OWNER_MAY_LIST;
  const closed = [...samples, ...(folder.stat ? [folder.stat] : [])].filter(
    ({ kind, mode }) => kind === 'directory' && !isOpen(mode),
  );
  const opens = closed.length > 0 && closed.every((stat) => isOpen(finalMode(wanted, folder.umask, true, stat)));
  if (!opens) succeeded(refusal, `list ${folder.path}`);
  return async (host) => {
    const path = sh`${folder.target}`;
    const open = sh`find ${path}/ -type d ! -perm -${octal(OWNER_MAY_LIST)} -exec chmod u+rx {} \;`;
    succeeded(await host.run(open), `open the folders in ${folder.path}`);
    const tree = await sampleTree((script) => host.run(script), folder.path);
    if (tree.refusal) succeeded(tree.refusal, `list ${folder.path}`);
    const script = treeAdjustment(wanted, folder, tree.samples)?.script(path);
    if (script) succeeded(await host.run(script), `change ${folder.path}`);
  };
}

/** What gives everything below a folder its attributes. Links in it are not followed. */
export function treeAdjustment(wanted: Attributes, folder: Found, samples: readonly Stat[]): Adjustment | undefined {
  const wrong = samples.flatMap((stat) => adjustment(wanted, { ...folder, label: undefined, stat }) ?? []);
  if (!wrong[0]) return undefined;
  const { owner, group } = wanted;
  const modes = samples.flatMap((stat) => {
    const mode = finalMode(wanted, folder.umask, stat.kind === 'directory', stat);
    if (stat.kind === 'link' || wanted.mode === undefined || (mode === stat.mode && !(mode & 0o6000))) return [];
    const type = stat.kind === 'directory' ? sh`-type d` : sh`! -type d ! -type l`;
    const old = stat.kind === 'directory' ? [stat.mode] : [stat.mode, stat.mode & ~0o6000, stat.mode & ~0o4000];
    const tests = [...new Set(old)].map((bits) => sh`-o -perm ${octal(bits)}`);
    return [{ type, tests, mode }];
  });
  return {
    diff: { ...wrong[0].diff, path: `${folder.target}/**` },
    script: (path) =>
      lines(
        !!(owner || group) && sh`chown -hR -- ${`${owner ?? ''}${group ? `:${group}` : ''}`} ${path} || exit`,
        ...modes.map(
          ({ type, tests, mode }): Script =>
            sh`find ${path}/ -depth -mindepth 1 ${type} \( -name '' ${tests} \) -exec chmod ${`0${octal(mode)}`} {} + || exit`,
        ),
        chcon(sh`-R ${path}`, wanted),
      ),
  };
}
