import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  chmodSync,
  createReadStream,
  lstatSync,
  mkdirSync,
  mkdtempSync,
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
  return sh`( cd ${folder} || exit
[ -s ${archive} ] || { echo 'the archive is empty or missing' >&2; exit 1; }
if [ "$(head -c 2 ${archive} | tr -d '\0')" = PK ]; then
  command -v unzip >/dev/null || { echo 'unzip is not installed' >&2; exit 1; }
  unzip -q -o ${options} ${archive} ${include} ${exclude.length > 0 ? ['-x', ...exclude] : []}
else
  tar -x ${tarOptions} -f ${archive} ${options} ${exclude.map((pattern) => `--exclude=${pattern}`)} -- ${include}
fi >&2 ) || exit`;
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
  const scratch = mkdtempSync(join(tmpdir(), 'tsplay-archive-'));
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
