import type { Value } from '../../document/value.js';
import { lines, type Script, sh } from '../../transport/script.js';
import type { ArgumentSpec } from '../arguments.js';
import type { Diff, Result } from '../module.js';
import { flagChange } from './flags.js';
import { type Found, isName, type Stat } from './inspect.js';
import { checkMode, octal, parseMode } from './mode.js';

export const attributeArguments = {
  owner: { type: 'str', description: 'The user that owns it, by name or number.' },
  group: { type: 'str', description: 'Its group, by name or number.' },
  mode: { type: 'raw', check: checkMode, description: 'Its permissions: octal (`"0644"`) or symbolic (`u=rw,go=r`).' },
  seuser: { type: 'str', description: 'The user of its SELinux context, on hosts with SELinux.' },
  serole: { type: 'str', description: 'The role of its SELinux context.' },
  setype: { type: 'str', description: 'The type of its SELinux context.' },
  selevel: { type: 'str', description: 'The level of its SELinux context.' },
} as const satisfies ArgumentSpec;

export interface Attributes {
  readonly owner?: string;
  readonly group?: string;
  readonly mode?: Value;
  readonly seuser?: string;
  readonly serole?: string;
  readonly setype?: string;
  readonly selevel?: string;
  /** Flags of chattr. */
  readonly attributes?: string;
}

/** What must be done to give an existing file its attributes. */
export interface Adjustment {
  /** Acts on the file that a shell word names. */
  script(file: Script): Script;
  readonly diff: Diff;
}

type Existing = Pick<Found, 'target' | 'umask' | 'uid' | 'gid' | 'label' | 'flags'> & { readonly stat: Stat };

const LABEL_PARTS = [
  ['seuser', '-u'],
  ['serole', '-r'],
  ['setype', '-t'],
  ['selevel', '-l'],
] as const;

/** The permission bits that a file ends up with: `stat` is what is there now, if anything. */
export function finalMode(wanted: Attributes, umask: number, directory: boolean, stat?: Stat): number {
  const mode = stat?.mode ?? (directory ? 0o777 : 0o666) & ~umask;
  return wanted.mode === undefined || wanted.mode === '' ? mode : parseMode(wanted.mode)({ mode, directory, umask });
}

/** Undefined if the file already has the wanted attributes. A link has no mode of its own. */
export function adjustment(wanted: Attributes, found: Existing): Adjustment | undefined {
  const { stat } = found;
  const mode = finalMode(wanted, found.umask, stat.kind === 'directory', stat);
  const changes: [name: string, before: string, after: string][] = [];
  const owner = differs(wanted.owner, stat.owner, stat.uid, found.uid) ? wanted.owner : undefined;
  const group = differs(wanted.group, stat.group, stat.gid, found.gid) ? wanted.group : undefined;
  if (owner) changes.push(['owner', stat.owner, owner]);
  if (group) changes.push(['group', stat.group, group]);
  const setMode = stat.kind !== 'link' && wanted.mode !== undefined;
  if (setMode && mode !== stat.mode) changes.push(['mode', octal(stat.mode), octal(mode)]);
  const label = /^([^:]*):([^:]*):([^:]*):?(.*)$/.exec(found.label ?? '')?.slice(1);
  LABEL_PARTS.forEach(([name], index) => {
    const [before, after] = [label?.[index], wanted[name]];
    if (before !== undefined && after && after !== '_default' && after !== before) changes.push([name, before, after]);
  });
  const flags = flagChange(wanted.attributes, found.flags);
  if (flags) changes.push(['attributes', found.flags ?? '', flags.after]);
  if (changes.length === 0) return undefined;
  const side = (index: 1 | 2): string => changes.map((change) => `${change[0]}: ${change[index]}\n`).join('');
  return {
    // The mode comes after the owner, because chown clears the setuid bit.
    script: (file) =>
      lines(
        flags?.clear(file),
        chown(file, { owner, group }),
        setMode && (mode !== stat.mode || !!(owner || group)) && chmod(file, mode),
        chcon(file, wanted),
        flags?.set(file),
      ),
    diff: { path: found.target, before: side(1), after: side(2) },
  };
}

/** Gives a file that was just made its attributes. */
export function setAttributes(file: Script, wanted: Attributes, mode: number | undefined): Script {
  return lines(chown(file, wanted), mode !== undefined && chmod(file, mode), chcon(file, wanted));
}

function differs(wanted: string | undefined, name: string, number: number, lookedUp: number | undefined): boolean {
  if (!wanted) return false;
  return isName(wanted) ? wanted !== name && lookedUp !== number : Number(wanted) !== number;
}

function chown(file: Script, { owner, group }: Attributes): Script | false {
  if (!owner && !group) return false;
  return sh`chown -h -- ${`${owner ?? ''}${group ? `:${group}` : ''}`} ${file} || exit`;
}

/** With fewer than five digits, GNU chmod would keep a folder's setgid bit. */
function chmod(file: Script, mode: number): Script {
  return sh`chmod ${`0${octal(mode)}`} ${file} || exit`;
}

export function chcon(file: Script, wanted: Attributes): Script | false {
  const options = LABEL_PARTS.flatMap(([name, flag]) => {
    const value = wanted[name];
    return value && value !== '_default' ? [flag, value] : [];
  });
  return options.length > 0 && sh`[ ! -e /sys/fs/selinux/enforce ] || chcon -h ${options} ${file} || exit`;
}

/** The values that Ansible's file modules return about a path. */
export function describe(stat: Stat | undefined): Result {
  if (!stat) return {};
  const { uid, gid, owner, group, size, kind } = stat;
  const state = kind === 'directory' || kind === 'link' ? kind : stat.links > 1 ? 'hard' : 'file';
  return { uid, gid, owner, group, mode: octal(stat.mode), state, size };
}
