// Many small files in one script. The steps are those of install.ts, but each starts one process for all the files.
import { posix } from 'node:path';
import { encode } from '../../document/bytes.js';
import { groupBy } from '../../document/words.js';
import { lines, printing, type Script, sh } from '../../transport/script.js';
import { type Host, succeeded } from '../module.js';
import { type Attributes, chcon, setAttributes } from './attributes.js';
import { digest } from './content.js';
import type { Stat } from './inspect.js';
import { checkSum, keepAttributes } from './install.js';
import { temporaryFolders } from './temporary.js';

export interface SmallFile {
  readonly target: string;
  readonly bytes: Buffer;
  readonly mode: number;
  /** The regular file that it replaces. */
  readonly old?: Stat;
}

const BATCH_BYTES = 4 * 1024 * 1024;
/** All of a batch's paths stand in one command line, each with the name of its temporary folder. */
const BATCH_PATH_BYTES = 96 * 1024;
const TEMPORARY_NAME_BYTES = 56;
/** From this many files, flushing their file system is quicker than flushing each. */
const WORTH_ONE_FLUSH = 32;

export function batchesOf(files: readonly SmallFile[]): SmallFile[][] {
  const batches: SmallFile[][] = [];
  let [bytes, paths] = [Number.POSITIVE_INFINITY, 0];
  for (const file of files) {
    if (bytes >= BATCH_BYTES || paths >= BATCH_PATH_BYTES) [bytes, paths] = [0, 0];
    if (paths === 0) batches.push([]);
    batches.at(-1)?.push(file);
    bytes += file.bytes.length;
    paths += Buffer.byteLength(file.target) + TEMPORARY_NAME_BYTES;
  }
  return batches;
}

export async function installMany(host: Host, files: readonly SmallFile[], wanted: Attributes): Promise<void> {
  // bash reads a program from a pipe byte by byte. In braces, one that is cut short does not run at all.
  const stdin = encode(lines(sh`{`, scriptFor(files, wanted), sh`}`).text);
  const output = await host.run(sh`eval "$(cat)"`, { stdin, leavesNoDaemon: true });
  succeeded(output, `write ${files[0]?.target}${files.length > 1 ? ` and ${files.length - 1} more files` : ''}`);
}

function scriptFor(files: readonly SmallFile[], wanted: Attributes): Script {
  const byFolder = groupBy(files, ({ target }) => posix.dirname(target));
  const { script, made } = temporaryFolders(byFolder.map(([{ target }]) => posix.dirname(target)));
  const folders = byFolder.map((group, index) =>
    group.map((file) => ({ ...file, temporary: sh`${made[index] ?? []}/${posix.basename(file.target)}` })),
  );
  const staged = folders.flat();
  const temporaries = (some: typeof staged): Script => sh`${some.map(({ temporary }) => temporary)}`;
  const fresh = files.flatMap(({ old, target }) => (old ? [] : target));
  return lines(
    script,
    ...staged.map(({ bytes, temporary }) => sh`${printing(bytes)} >${temporary} || exit`),
    sh`set -- ${temporaries(staged)}; s=$(cat "$@" | sha256sum) || exit`,
    checkSum(digest('sha256', Buffer.concat(staged.map(({ bytes }) => bytes)))),
    ...staged.map(({ old, target, temporary }) => old && lines(sh`p=${target} t=${temporary}`, keepAttributes(old))),
    ...groupBy(staged, ({ mode }) => mode).map((some) => setAttributes(temporaries(some), wanted, some[0].mode)),
    files.length < WORTH_ONE_FLUSH ? sh`sync "$@" || exit` : sh`sync -f ${made} || exit`,
    ...folders.map((some) => sh`mv -f ${temporaries(some)} ${posix.dirname(some[0]?.target ?? '')}/ || exit`),
    fresh.length > 0 && sh`[ ! -e /sys/fs/selinux/enforce ] || restorecon ${fresh} 2>/dev/null`,
    fresh.length > 0 && chcon(sh`${fresh}`, wanted),
    sh`:`,
  );
}
