import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  chmodSync,
  createReadStream,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { type Script, sh } from '../../transport/script.js';
import { TaskFailure } from '../module.js';
import type { Content } from './content.js';
import type { Kind } from './inspect.js';
import { octal } from './mode.js';
import { controllerTemporary } from './temporary.js';

export interface Selection {
  readonly include: readonly string[];
  readonly exclude: readonly string[];
  readonly extra_opts: readonly string[];
}

/** One thing that an archive unpacks to. */
export interface Member {
  readonly name: string;
  readonly kind: Kind;
  readonly mode: number;
  readonly mtime: number;
  readonly sum?: string;
  readonly link?: string;
}

/** Unpacks a tar or zip file into an empty folder. Both are shell words, and the archive's is absolute. */
export function extractScript(
  archive: Script,
  folder: Script,
  selection: Selection,
  tarOptions: string[] = [],
): Script {
  const { include, exclude, extra_opts: options } = selection;
  // Some builds of BusyBox's tar do not recognise compression by themselves.
  return sh`[ -s ${archive} ] || { echo 'the archive is empty or missing' >&2; exit 1; }
case $(head -c 4 ${archive} | LC_ALL=C tr '\0-\10\37\213\375' '012345678^~%') in
  PK34|PK56) packing=zip;; '^~8'*) packing=-z;; BZh[1-9]) packing=-j;; %7zX) packing=-J;; *) packing=;;
esac
( cd ${folder} || exit
if [ "$packing" = zip ]; then
  command -v unzip >/dev/null || { echo 'unzip is not installed' >&2; exit 1; }
  unzip -q -o ${options} ${archive} ${include} ${exclude.length > 0 ? ['-x', ...exclude] : []}
else
  tar -x $packing ${tarOptions} -f ${archive} ${options} ${exclude.map((pattern) => `--exclude=${pattern}`)} -- ${include}
fi >&2 ) || exit`;
}

/** Follows `extractScript`, since some builds of BusyBox's unzip leave out the modes. */
export function restoreZipModes(folder: Script, members: readonly Member[]): Script | false {
  const odd = members.filter(({ kind, mode }) => kind === 'file' && (mode & 0o777) !== 0o644);
  const steps = odd.map(({ name, mode }) => sh`chmod ${octal(mode & 0o777)} ${folder}/${name} || exit;`);
  return steps.length > 0 && sh`if [ "$packing" = zip ] && ! unzip -v >/dev/null 2>&1; then ${steps} fi`;
}

const known = new Map<string, Promise<Member[]>>();

/** What a controller's archive holds. It is unpacked once for all hosts, into a folder that is removed at once. */
export function controllerMembers(content: Content, name: string, selection: Selection): Promise<Member[]> {
  const key = JSON.stringify([content.sha1, selection.include, selection.exclude, selection.extra_opts]);
  const members = known.get(key) ?? unpack(content, name, selection);
  known.set(key, members);
  return members;
}

async function unpack({ from }: Content, name: string, selection: Selection): Promise<Member[]> {
  const scratch = controllerTemporary(tmpdir());
  mkdirSync(scratch, 0o700);
  const tree = join(scratch, 'tree');
  try {
    mkdirSync(tree);
    const archive = Buffer.isBuffer(from) ? join(scratch, 'archive') : from.file;
    if (Buffer.isBuffer(from)) writeFileSync(archive, from);
    const script = `umask 022\n${extractScript(sh`${archive}`, sh`${tree}`, selection, ['-p', '--no-same-owner']).text}`;
    await promisify(execFile)('sh', ['-c', script]).catch((error: Error & { stderr?: string }) => {
      throw new TaskFailure(`could not unpack ${name} on the controller: ${error.stderr?.trim() || error.message}`);
    });
    return await walk(tree, '', []);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

async function walk(folder: string, prefix: string, members: Member[]): Promise<Member[]> {
  for (const entry of readdirSync(folder).sort()) {
    const path = join(folder, entry);
    const stats = lstatSync(path);
    const member = { name: prefix + entry, mode: stats.mode & 0o7777, mtime: Math.floor(stats.mtimeMs / 1000) };
    if (stats.isSymbolicLink()) {
      members.push({ ...member, kind: 'link', link: readlinkSync(path) });
    } else if (stats.isDirectory()) {
      members.push({ ...member, kind: 'directory' });
      chmodSync(path, 0o700);
      await walk(path, `${member.name}/`, members);
    } else if (stats.isFile()) {
      if (!(stats.mode & 0o400)) chmodSync(path, 0o400);
      const hash = createHash('sha256');
      for await (const chunk of createReadStream(path, { highWaterMark: 1 << 20 })) hash.update(chunk);
      members.push({ ...member, kind: 'file', sum: hash.digest('hex') });
    } else {
      members.push({ ...member, kind: stats.isFIFO() ? 'fifo' : stats.isBlockDevice() ? 'block' : 'char' });
    }
  }
  return members;
}
