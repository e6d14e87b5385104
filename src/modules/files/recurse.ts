import { lines, type Script, sh } from '../../transport/script.js';
import { type Context, succeeded } from '../module.js';
import { type Adjustment, type Attributes, adjustment, chcon, finalMode } from './attributes.js';
import { type Found, parseStat, type Stat } from './inspect.js';
import { octal } from './mode.js';
import { hostPath } from './path.js';

/** One sample of each combination of kind, mode and owner below a folder: short, however large the tree is. */
export async function sampleTree(context: Context, path: string): Promise<Stat[]> {
  const output = await context.probe(sh`[ -d ${hostPath(path)} ] || exit 0; cd -P ${hostPath(path)} || exit
s=$(find . -mindepth 1 -exec stat -c 0:%f:%u:%g:::1:0:0:0:%U:%G: {} +) && printf '%s\n' "$s" | sort -u`);
  const samples = succeeded(output, `list ${path}`).stdout.toString().split('\n');
  return samples.filter(Boolean).map(parseStat);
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
