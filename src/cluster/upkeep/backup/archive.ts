import { createReadStream, readdirSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { crypto } from '../../../document/packages.js';
import { TaskFailure } from '../../../modules/module.js';
import { sha256 } from '../../digest.js';
import { inFolder, runHere } from '../controller.js';

const FORMAT = 1;
const HEADER = 'tsplay-backup';
const SUMS = 'SHA256SUMS';
const SNAPSHOT = 'snapshot.db';
const HASH_BYTES = 32;

export interface Archive {
  readonly taken: Date;
  readonly host: string;
  /** The version of etcd, and its revision just before the snapshot. */
  readonly etcd: string;
  readonly revision: number;
  /** Every file but the snapshot, by its name in the archive. */
  readonly files: ReadonlyMap<string, Buffer>;
}

/** The snapshot's SHA-256, and whether it ends with that of the rest, as etcd writes it. */
async function hashSnapshot(path: string): Promise<{ sum: string; isWhole: boolean }> {
  const hash = crypto().createHash('sha256');
  let tail = Buffer.alloc(0);
  for await (const chunk of createReadStream(path, { highWaterMark: 1 << 20 })) {
    const bytes = Buffer.concat([tail, chunk]);
    hash.update(bytes.subarray(0, -HASH_BYTES));
    tail = bytes.subarray(-HASH_BYTES);
  }
  const isWhole = hash.copy().digest().equals(tail);
  return { sum: hash.update(tail).digest('hex'), isWhole };
}

function headerIn(text: string, name: string): Omit<Archive, 'files'> | undefined {
  const fields = new Map(text.split('\n').map((line) => [line.replace(/=.*/, ''), line.replace(/^[^=]*=/, '')]));
  const field = (key: string, form: RegExp): string[] | undefined => form.exec(fields.get(key) ?? '')?.slice(1);
  const [format] = field('format', /^(\d+)$/) ?? [];
  if (Number(format) > FORMAT)
    throw new TaskFailure(`${name} has format ${format}, and this tsplay reads ${FORMAT}. Use the one that made it.`);
  const time = field('taken', /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z$/);
  const [etcd] = field('etcd', /^(\d+\.\d+\.\d+)$/) ?? [];
  const [revision] = field('revision', /^(\d+)$/) ?? [];
  if (Number(format) !== FORMAT || !time || !etcd || !revision) return undefined;
  const taken = new Date(`${time.slice(0, 3).join('-')}T${time.slice(3).join(':')}Z`);
  return taken.getTime() ? { taken, host: fields.get('host') ?? '', etcd, revision: Number(revision) } : undefined;
}

/** `name` is what messages call the file. It is unpacked into a private folder, which is removed at once. */
export function readArchive(path: string, name: string = path): Promise<Archive> {
  const damaged = (why: string): TaskFailure => new TaskFailure(`${name} is damaged: ${why}`);
  const failure = (said: string): Error =>
    new TaskFailure(`${name} is damaged, or is no backup: ${said.split('\n')[0]}`);
  return inFolder(tmpdir(), async (folder) => {
    await runHere(['tar', '-xzf', path, '--no-same-owner', '-C', folder], { doing: `read ${name}`, failure });
    const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((each) => !each.isDirectory());
    const names = entries.map((each) => relative(folder, join(each.parentPath, each.name)));
    if (!names.includes(HEADER)) throw new TaskFailure(`${name} is no backup of tsplay's: it has no file ${HEADER}`);
    const odd = entries.find((each) => !each.isFile());
    if (odd) throw damaged(`${odd.name} is not a plain file`);
    const small = names.filter((each) => each !== SNAPSHOT);
    const files = new Map(small.map((each) => [each, readFileSync(join(folder, each))]));
    const header = headerIn(String(files.get(HEADER)), name);
    if (!header) throw damaged(`its file ${HEADER} cannot be read`);

    const listed = [...String(files.get(SUMS) ?? '').matchAll(/^([0-9a-f]{64}) {2}\.\/(.+)$/gm)];
    const sums = new Map(listed.map(([, sum = '', file = '']) => [file, sum]));
    const missing = [SUMS, SNAPSHOT, ...sums.keys()].find((each) => !names.includes(each));
    if (missing) throw damaged(`it lacks ${missing}`);
    const snapshot = await hashSnapshot(join(folder, SNAPSHOT));
    const found = [...files].flatMap(([file, bytes]) => (file === SUMS ? [] : [[file, sha256(bytes)] as const]));
    const [changed] = [...found, [SNAPSHOT, snapshot.sum] as const].find(([file, sum]) => sums.get(file) !== sum) ?? [];
    if (changed) throw damaged(`${changed} does not match its checksum`);
    if (!snapshot.isWhole) throw damaged("the snapshot does not match etcd's own checksum");
    return { ...header, files };
  });
}
