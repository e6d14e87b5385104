import { posix } from 'node:path';
import { decode } from '../../document/bytes.js';
import type { Input, Output } from '../../transport/connection.js';
import { lines, Script, sh } from '../../transport/script.js';
import { splitWords } from '../../transport/words.js';
import { ArgumentError } from '../arguments.js';
import { type Host, type Result, succeeded, TaskFailure } from '../module.js';
import { type Attributes, chcon, describe, finalMode, setAttributes } from './attributes.js';
import { type Content, readChunks } from './content.js';
import { flagChange } from './flags.js';
import { FAST_SHA256, type Found, parseStat, STAT_FORMAT, type Stat } from './inspect.js';
import { temporaryIn } from './temporary.js';

export interface InstallOptions extends Attributes {
  /** A command that must accept the new file before it is put in place; `%s` stands for its path. */
  readonly validate?: string;
  readonly backup?: boolean;
  readonly unsafe_writes?: boolean;
}

type Place = Pick<Found, 'target' | 'stat' | 'umask' | 'label' | 'flags'>;

const REJECTED = 97;

/**
 * Replaces a file whole or not at all. `fill` writes the private temporary file `"$t"` and exits if it cannot.
 * `guard` runs last before the rename.
 */
export function installScript(place: Place, options: InstallOptions, fill: Script, guard?: Script): Script {
  const { target, umask } = place;
  const old = place.stat?.kind === 'file' ? place.stat : undefined;
  const replacesLink = place.stat?.kind === 'link';
  const move = sh`mv -f "$t" "$p"`;
  return lines(
    sh`p=${target} b=`,
    // Programs read every file with their extension from a drop-in folder, so only a validator is given one.
    temporaryIn(sh`${posix.dirname(target)}`, options.validate ? posix.extname(target).slice(0, 32) : ''),
    sh`umask 077; set -C; true >"$t" || exit; set +C; umask ${umask.toString(8)}`,
    fill,
    old && keepAttributes(old),
    place.label !== undefined && sh`chcon ${place.label} "$t" 2>/dev/null`,
    // A file that takes a link's place is no more open than the one that the link led to.
    replacesLink && sh`[ ! -f "$p" ] || chown "$(stat -L -c %u:%g "$p")" "$t" 2>/dev/null`,
    setAttributes(sh`"$t"`, options, finalMode(options, umask, false, old)),
    replacesLink && options.mode === undefined && sh`[ ! -f "$p" ] || chmod "$(stat -L -c %a "$p")" "$t" || exit`,
    !!options.validate && sh`${validateCommand(options.validate)} </dev/null >&2 || { echo $?; exit ${REJECTED}; }`,
    // Without this, a power cut could leave the new name on an empty file.
    sh`sync "$t" || exit`,
    guard,
    flagChange(options.attributes, place.flags)?.clear(sh`"$p"`),
    options.backup &&
      old &&
      sh`b=$p.$$.$(date +%Y-%m-%d@%H:%M:%S)~; while [ -e "$b" ]; do b=$b~; done
cp -p "$p" "$b" || { rm -f "$b"; exit 1; }`,
    // Given a link to a folder, mv would move the file into that folder.
    replacesLink && sh`[ ! -d "$p" ] || rm -f "$p" || exit`,
    options.unsafe_writes ? sh`${move} 2>/dev/null || cat "$t" >"$p" || exit` : sh`${move} || exit`,
    !old && sh`[ ! -e /sys/fs/selinux/enforce ] || restorecon "$p" 2>/dev/null`,
    !old && chcon(sh`"$p"`, options),
    flagChange(options.attributes)?.set(sh`"$p"`),
    sh`printf '%s\0' "$b"; stat -c ${STAT_FORMAT} "$p"`,
  );
}

/** Only root can give a file away, and only GNU cp carries ACLs over, so neither is a reason to fail. */
export function keepAttributes({ uid, gid }: Stat): Script {
  return sh`{ [ -O "$p" ] && [ -G "$p" ] && [ -G "$t" ] || chown ${`${uid}:${gid}`} "$t" || chgrp ${gid} "$t"
cp --attributes-only --preserve=mode,xattr "$p" "$t"; } 2>/dev/null`;
}

/** Splits the command into words as a shell would, but runs it without one, as Ansible does. */
export function validateCommand(command: string): Script {
  if (!command.includes('%s')) throw new ArgumentError(`validate must contain %s: ${command}`);
  const words = validateWords(command).map((text) => {
    const parts = text
      .split(/(%[s%])/)
      .map((part) => (part === '%s' ? '"$t"' : sh`${part === '%%' ? '%' : part}`.text));
    return new Script(parts.join(''));
  });
  return sh`env ${words}`;
}

function validateWords(command: string): string[] {
  try {
    return splitWords(command);
  } catch (error) {
    throw error instanceof SyntaxError ? new ArgumentError(`validate ${error.message}: ${command}`) : error;
  }
}

/**
 * The `fill` that takes `content` from standard input. Input that was cut short has another sum.
 * With `scratch`, it goes to that file instead, which need not reach the disk.
 */
export function receive(content: Content, scratch?: Script): Script {
  const file = scratch ?? sh`"$t"`;
  const large = !Buffer.isBuffer(content.from);
  const hash = sh`s=$({ ${large ? FAST_SHA256 : sh`sha256sum`}; } <${file})`;
  // Hashing through `tee` costs more than reading the file again, and this way the disk works meanwhile.
  const check = large && !scratch ? sh`{ sync "$t" & ${hash}; wait $!; }` : hash;
  return lines(sh`cat >${file} && ${check} || exit`, checkSum(content.sha256));
}

/** Ends the script unless `$s` starts with this sum. */
export function checkSum(sha256: string): Script {
  return sh`case $s in ${sha256}*) ;; *) echo 'what arrived does not match its checksum' >&2; exit 1;; esac`;
}

export function inputOf({ from, size }: Content, host: Host): Input {
  if (Buffer.isBuffer(from)) return from;
  return {
    size,
    async *open(): AsyncIterable<Buffer> {
      let sent = 0;
      for await (const chunk of readChunks(from.file, size)) {
        yield chunk;
        sent += chunk.length;
        host.progress(sent, size);
      }
      if (sent < size) throw new TaskFailure(`${from.file} changed on the controller while it was being sent`);
    },
  };
}

/** The result of a script from `installScript`. */
export function installed(output: Output, path: string): Result {
  if (output.rc === REJECTED) {
    const stderr = output.stderr.toString().trim();
    const details = { exit_status: Number(decode(output.stdout)), stderr };
    throw new TaskFailure(`failed to validate the new ${path}, so it was not installed: ${stderr}`, details);
  }
  const [backup, stat = ''] = decode(succeeded(output, `write ${path}`).stdout)
    .split('\0')
    .slice(-2);
  return { ...describe(parseStat(stat)), ...(backup ? { backup_file: backup } : {}) };
}
