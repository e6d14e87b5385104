import { type Script, sh } from '../../transport/script.js';
import type { Arguments } from '../arguments.js';
import { planEdit } from '../files/edit.js';
import { withoutTrailingSlash } from '../files/path.js';
import { defineModule, type Plan, TaskFailure } from '../module.js';
import { type Entry, editTable, parseEntry } from './fstab.js';
import { inOrder, settingsDiff, step, textLines } from './steps.js';
import { type Answer, survey } from './survey.js';

const mountArguments = {
  path: { type: 'str', required: true, aliases: ['name'], description: 'The mount point; `none` for swap.' },
  state: {
    type: 'str',
    required: true,
    choices: ['mounted', 'absent', 'present', 'absent_from_fstab', 'ephemeral', 'unmounted', 'remounted'],
    description:
      '`mounted` and `absent` act on both the mount and fstab; `present` and `absent_from_fstab` only on fstab; the others only on the mount.',
  },
  src: { type: 'str', description: 'The device, share or folder to mount.' },
  fstype: { type: 'str', description: 'The type of file system.' },
  opts: { type: 'str', description: 'Mount options, with commas between them.' },
  dump: { type: 'str', default: '0', description: 'The fifth field in fstab.' },
  passno: { type: 'str', default: '0', description: 'The sixth field in fstab: its turn to be checked at boot.' },
  boot: { type: 'bool', default: true, description: 'False adds the option `noauto`.' },
  fstab: { type: 'str', default: '/etc/fstab', description: 'The table to edit.' },
  backup: { type: 'bool', default: false, description: 'Keep the old table under a name with the date in it.' },
} as const;

type Mount = Arguments<typeof mountArguments>;

/** Restrictions that the kernel lists under the same name, so that a drift in them can be seen. */
const VISIBLE_FLAGS = [
  ['ro', 'rw'],
  ['nosuid', 'suid'],
  ['nodev', 'dev'],
  ['noexec', 'exec'],
] as const;

function drifted(wanted: Entry, live: Entry): boolean {
  const [options, running] = [wanted.opts.split(','), live.opts.split(',')];
  return VISIBLE_FLAGS.some(([on, off]) => {
    const last = options.findLast((option) => option === on || option === off);
    return last !== undefined && (last === on) !== running.includes(on);
  });
}

function isBind(entry: Entry): boolean {
  return /(^|,)r?bind(,|$)/.test(entry.opts);
}

/** Ends with status 1 only if it is certain that something else is mounted there. */
function sourceQuestion(entry: Entry): Script | false {
  const { src, path } = entry;
  if (isBind(entry)) return sh`[ ${src} -ef ${path} ]`;
  return /^(\/dev\/|(PART)?(UUID|LABEL)=)/.test(src) && sh`findmnt --source ${src} --mountpoint ${path}`;
}

function planLive(
  args: Mount,
  wanted: Entry,
  saved: Entry | undefined,
  live: Entry | undefined,
  source: Answer,
): Plan | false {
  const { path, src, fstype, opts } = wanted;
  const { state } = args;
  const show = (entry: Entry | undefined): string => (entry ? `${entry.src} (${entry.opts})` : 'nothing');
  const diff = (after: Entry | undefined) => settingsDiff(path, [['mounted', show(live), show(after)]]);
  const unmount = sh`umount -- ${path}`;
  if (state === 'absent' || state === 'unmounted')
    return live !== undefined && step(unmount, `unmount ${path}`, diff(undefined));
  if (state === 'remounted') {
    const remount = sh`mount -o ${args.opts ? `remount,${args.opts}` : 'remount'} -- ${path}`;
    return step(live ? remount : sh`mount -- ${path}`, `remount ${path}`);
  }
  const mount = sh`mkdir -p -- ${path} && mount -t ${fstype} -o ${opts} -- ${src} ${path}`;
  if (!live) return step(mount, `mount ${path}`, diff(wanted));
  const replaced = saved !== undefined && (saved.src !== src || saved.fstype !== fstype);
  if (source.rc === 1 && !replaced)
    throw new TaskFailure(`${live.src} is mounted at ${path}, not ${src}. Unmount it first`);
  if (replaced && source.rc !== 0 && (source.rc === 1 || live.src !== src || live.fstype !== fstype)) {
    return step(sh`${unmount} && ${mount}`, `replace what is mounted at ${path}`, diff(wanted));
  }
  if (saved?.opts === opts && !drifted(wanted, live)) return false;
  // Without fstab there is no record of the options that were used, so an ephemeral mount is always remounted.
  return step(sh`mount -o ${`remount,${opts}`} -- ${src} ${path}`, `remount ${path}`, diff(wanted));
}

export const mount = defineModule({
  name: 'mount',
  aliases: ['ansible.posix.mount'],
  description:
    'Keeps a file system mounted and listed in fstab. It is mounted before fstab is written, so an entry that does not work is never saved.',
  example: 'mount: { path: /var/lib/etcd, src: LABEL=etcd, fstype: ext4, opts: noatime, state: mounted }',
  args: mountArguments,
  async plan(args, context) {
    const { state, src = '', fstype = '', dump, passno } = args;
    const adds = state === 'mounted' || state === 'present';
    if ((adds || state === 'ephemeral') && (!src || !fstype)) {
      throw new TaskFailure(`"state: ${state}" needs the arguments "src" and "fstype"`);
    }
    const options = (args.opts || 'defaults').split(',');
    const opts = [...options, ...(args.boot || options.includes('noauto') ? [] : ['noauto'])].join(',');
    const path = withoutTrailingSlash(args.path);
    const wanted: Entry = { src, path, fstype, opts, dump, passno };
    const touchesMount = state !== 'present' && state !== 'absent_from_fstab' && path.startsWith('/');
    if (!touchesMount && /mounted|ephemeral/.test(state))
      throw new TaskFailure(`the mount point ${path} must begin with "/"`);

    const [table, host] = await Promise.all([
      (adds || state.startsWith('absent')) &&
        planEdit(context, { path: args.fstab, backup: args.backup, parents: true }, (text) =>
          editTable(text, wanted, adds),
        ),
      touchesMount &&
        survey(context, {
          real: sh`cd -P ${path} 2>/dev/null && pwd; cd /`,
          mounts: sh`cat /proc/mounts`,
          source: (state === 'mounted' || state === 'ephemeral') && sourceQuestion(wanted),
        }),
    ]);
    const { saved: line } = table ? table.result : { saved: undefined };
    const real = (host ? host.real.text.replace(/\n$/, '') : '') || path;
    const live = textLines(host ? host.mounts.text : '')
      .map(parseEntry)
      .findLast((entry) => entry?.path === real);
    const change = host && planLive(args, wanted, parseEntry(String(line ?? '')), live, host.source);
    // A mount point that holds files is left where it is.
    const tidy =
      state === 'absent' && host && (change || line !== undefined) && step(sh`rmdir ${path} 2>/dev/null; :`, '');
    const result = { name: path, src, fstype, opts, dump, passno, fstab: args.fstab, boot: args.boot ? 'yes' : 'no' };
    return inOrder(result, change, tidy, table);
  },
});
