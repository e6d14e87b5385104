import { readdirSync, readlinkSync, realpathSync } from 'node:fs';
import { join, posix } from 'node:path';
import pLimit from 'p-limit';
import { lines, type Script, sh } from '../../transport/script.js';
import { type Context, type Diff, type Host, type Plan, succeeded, TaskFailure } from '../module.js';
import { adjustment, finalMode, setAttributes } from './attributes.js';
import { type Content, controllerFile, controllerStats, SMALL_FILE } from './content.js';
import type { CopyArguments } from './copy-arguments.js';
import { contentDiff, stateDiff } from './diff.js';
import { type Found, inspect } from './inspect.js';
import { inputOf, installed, installScript, receive } from './install.js';
import { batchesOf, installMany, type SmallFile } from './install-many.js';
import { symlinkScript } from './link.js';
import { describeActions, type Entry, type Listing, listNamed, listSameIn, parseListing } from './listing.js';
import { octal } from './mode.js';
import { hostPath, inside } from './path.js';
import { makeFolders } from './write.js';

/** One thing in the source folder. */
type Item = { readonly name: string } & (
  | { readonly kind: 'directory'; readonly mode?: number }
  | { readonly kind: 'link'; readonly link: string }
  | { readonly kind: 'file'; readonly mode: number; readonly sum: string; readonly from: Content | string }
);

interface RemoteTree {
  readonly source: Listing;
  readonly existing: Listing;
  readonly top: Found;
}

type RemoteFolder = RemoteTree & { readonly root: string; readonly mode: number };

const FILES_AT_ONCE = 4;

/** The folder that receives the source's entries: `dest`, or a folder in it named after a `src` with no final slash. */
function topFolder({ src = '', dest }: CopyArguments): string {
  return src.endsWith('/') ? dest : inside(dest, posix.basename(src));
}

/** Lists a source folder on the host and its counterparts. For a source that is a file, the lists are empty. */
export async function probeRemoteTree(given: CopyArguments, src: string, context: Context): Promise<RemoteTree> {
  const top = topFolder(given);
  const enter = sh`[ -d ${hostPath(src)} ] || exit 0
o=${hostPath(top)}; case $o in /*) ;; *) o=$PWD/$o;; esac; cd -P ${hostPath(src)} || exit`;
  const [source, existing, found] = await Promise.all([
    context.probe(lines(enter, sh`find . -mindepth 1 ${describeActions('sha256')}`)),
    context.probe(lines(enter, listSameIn(sh`"$o"`))),
    inspect(context, { path: top, follow: true, owner: given.owner, group: given.group }),
  ]);
  return {
    source: parseListing(succeeded(source, `read ${src}`).stdout),
    existing: parseListing(existing.stdout),
    top: found,
  };
}

export async function planTreeCopy(
  given: CopyArguments,
  context: Context,
  from: { folder: string } | RemoteFolder,
): Promise<Plan> {
  const single = (['checksum', 'attributes'] as const).find((name) => given[name]);
  if (single) throw new TaskFailure(`${single} is for a single file, and src is a folder`);
  if (!('folder' in from)) return compare(given, context, remoteItems(given, from), from.top, from.existing, from.mode);
  const items: Item[] = [];
  await walk(given, context, from.folder, '', [], items);
  const path = topFolder(given);
  const [top, existing] = await Promise.all([
    inspect(context, { path, follow: true, owner: given.owner, group: given.group }),
    context.probe(sh`cd -P ${hostPath(path)} 2>/dev/null || exit 0; ${listNamed(items.map((item) => item.name))}`),
  ]);
  return compare(given, context, items, top, parseListing(existing.stdout));
}

async function walk(
  given: CopyArguments,
  context: Context,
  folder: string,
  prefix: string,
  above: string[],
  items: Item[],
): Promise<void> {
  const real = realpathSync(folder);
  if (above.includes(real))
    throw new TaskFailure(`${folder} is a link to a folder that holds it. Set local_follow: false`);
  for (const entry of readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const [name, path] = [prefix + entry.name, join(folder, entry.name)];
    if (entry.isSymbolicLink() && given.local_follow === false) {
      items.push({ name, kind: 'link', link: readlinkSync(path) });
      continue;
    }
    const stats = controllerStats(path);
    if (stats.isDirectory()) {
      items.push({ name, kind: 'directory' });
      await walk(given, context, path, `${name}/`, [...above, real], items);
    } else {
      const content = await controllerFile(context, path, given.decrypt, stats);
      items.push({ name, kind: 'file', mode: stats.mode & 0o7777, sum: content.sha256, from: content });
    }
  }
}

function remoteItems(given: CopyArguments, { source, root }: RemoteFolder): Item[] {
  return [...source].map(([name, { stat, sum, link }]): Item => {
    const path = inside(root, name);
    if (stat.kind === 'directory') return { name, kind: 'directory', mode: stat.mode };
    if (link !== undefined && !given.local_follow) return { name, kind: 'link', link };
    if (link !== undefined)
      throw new TaskFailure(`${path} is a link, and local_follow cannot follow links on the host`);
    if (sum === undefined) throw new TaskFailure(`${path} is a ${stat.kind}, which cannot be copied`);
    return { name, kind: 'file', mode: stat.mode, sum, from: path };
  });
}

async function compare(
  given: CopyArguments,
  context: Context,
  items: Item[],
  top: Found,
  existing: Listing,
  topMode?: number,
): Promise<Plan> {
  if (top.stat && top.stat.kind !== 'directory')
    throw new TaskFailure(`${top.path} is a ${top.stat.kind}, not a folder`);
  const folderAttributes = { owner: given.owner, group: given.group, mode: given.directory_mode };
  const folderMode = given.directory_mode === undefined ? undefined : finalMode(folderAttributes, top.umask, true);
  const steps: Script[] = top.stat ? [] : [makeFolders(top.target, top, folderAttributes)];
  if (!top.stat && folderMode === undefined && topMode !== undefined)
    steps.push(setAttributes(sh`${top.target}`, {}, topMode));
  const writes: ((host: Host) => Promise<unknown>)[] = [];
  const small: SmallFile[] = [];
  const diffs: (Diff | Promise<Diff>)[] = top.stat ? [] : [stateDiff(top.path, 'absent', 'directory')];

  for (const item of items) {
    const target = inside(top.target, item.name);
    const old = existing.get(item.name);
    const kind = old?.stat.kind;
    if (item.kind === 'directory') {
      // A link in a folder's place is kept, as /bin and /lib often are links.
      if (kind === 'directory' || kind === 'link') continue;
      steps.push(
        sh`mkdir -p ${target} || exit`,
        setAttributes(sh`${target}`, folderAttributes, folderMode ?? item.mode),
      );
      diffs.push(stateDiff(target, kind ?? 'absent', 'directory'));
    } else if (old && !given.force) {
    } else if (kind === 'directory') {
      throw new TaskFailure(`${target} is a folder, but its source is a ${item.kind}`);
    } else if (item.kind === 'link') {
      if (old?.link === item.link) continue;
      steps.push(symlinkScript(target, item.link));
      diffs.push(stateDiff(target, kind ?? 'absent', `link to ${item.link}`));
    } else {
      if (kind === 'link' && given.follow)
        throw new TaskFailure(`${target} is a link, and follow is for single files only`);
      // A copy made on the host starts with the modes of its source, so that what was private stays so.
      const preserve = given.mode === 'preserve' || (given.mode === undefined && given.remote_src && !old);
      const wanted = { ...given, mode: preserve ? octal(item.mode) : given.mode };
      const place = { ...top, target, stat: old?.stat, label: undefined };
      if (old?.sum === item.sum) {
        const change = adjustment(wanted, { ...place, stat: old.stat });
        if (change) steps.push(change.script(sh`${target}`));
        if (change) diffs.push(change.diff);
        continue;
      }
      const { from } = item;
      if (context.diff) diffs.push(fileDiff(context, target, old, from));
      const needsOwnScript = given.validate || (old && (kind !== 'file' || given.backup || given.unsafe_writes));
      if (typeof from !== 'string' && Buffer.isBuffer(from.from) && from.size <= SMALL_FILE && !needsOwnScript) {
        small.push({ target, bytes: from.from, mode: finalMode(wanted, top.umask, false, old?.stat), old: old?.stat });
        continue;
      }
      const script = installScript(
        place,
        wanted,
        typeof from === 'string' ? sh`cat ${from} >"$t" || exit` : receive(from),
      );
      writes.push(async (host) =>
        installed(await host.run(script, typeof from === 'string' ? {} : { stdin: inputOf(from, host) }), target),
      );
    }
  }
  writes.push(...batchesOf(small).map((batch) => (host: Host) => installMany(host, batch, given)));
  const result = { dest: given.dest, src: given.src, changed: steps.length + writes.length > 0 };
  if (!result.changed) return { result };
  return {
    result,
    diffs: await Promise.all(diffs),
    piecemeal: true,
    apply: async (host) => {
      if (steps.length > 0) succeeded(await host.run(lines(...steps)), `copy to ${top.path}`);
      const limit = pLimit(FILES_AT_ONCE);
      const failed = (await Promise.allSettled(writes.map((write) => limit(write, host)))).find(
        (outcome) => outcome.status === 'rejected',
      );
      if (failed) throw failed.reason;
      return undefined;
    },
  };
}

async function fileDiff(context: Context, path: string, old: Entry | undefined, from: Content | string): Promise<Diff> {
  if (typeof from === 'string') return stateDiff(path, old ? 'old content' : 'absent', `copy of ${from}`);
  return contentDiff(
    old && !from.secret ? await inspect(context, { path, read: SMALL_FILE }) : { path, stat: old?.stat },
    from,
  );
}
