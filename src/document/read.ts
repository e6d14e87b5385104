import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import { textOf } from './bytes.js';
import { type InputError, inputError, type Position } from './diagnostic.js';

const MAX_FILE_BYTES = 64 * 1024 * 1024;

const sources = new Map<string, string>();
/** The files that hold bytes which are not UTF-8. */
const damaged = new Set<string>();
const concealed = new Map<string, Set<number>>();

/** Keeps a file's text, so that a diagnostic can quote its line. */
export function rememberSource(file: string, text: string): void {
  sources.set(file, text);
}

export function sourceOf(file: string): string | undefined {
  return sources.get(file);
}

/** Keeps diagnostics from quoting these lines, as for a task under no_log. */
export function concealLines(file: string, first: number, last: number): void {
  const lines = concealed.get(file) ?? new Set<number>();
  for (let line = first; line <= last; line++) lines.add(line);
  concealed.set(file, lines);
}

export function isConcealed({ file, line }: Position): boolean {
  return concealed.get(file)?.has(line) ?? false;
}

export function sourceLine(at: Position): string | undefined {
  const { file, line } = at;
  if (isConcealed(at)) return undefined;
  return sources.get(file)?.split('\n', line)[line - 1];
}

/** Reads a file as people save it: UTF-8 or UTF-16, with or without a byte order mark, with any line ending. */
export function readText(file: string, at?: Position): string {
  const text = decodeText(readBytes(file, at), file);
  rememberSource(file, text);
  return text;
}

export function readBytes(file: string, at?: Position): Buffer {
  let size: number;
  try {
    size = statSync(file).size;
    if (size <= MAX_FILE_BYTES) return readFileSync(file);
  } catch (error) {
    throw fileError('read', file, error, at);
  }
  throw inputError(`${file} is too large to read: ${Math.ceil(size / 2 ** 20)} MiB, and the limit is 64 MiB`, at);
}

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file or folder',
  ENOTDIR: 'a part of its path is not a folder',
  EISDIR: 'it is a folder',
  EACCES: 'permission denied',
  EPERM: 'permission denied',
  EEXIST: 'it already exists',
  ELOOP: 'its symbolic links form a loop',
  ENOSPC: 'the disk is full',
  EROFS: 'the file system is read-only',
};

/** A failed file operation in the user's words. `verb` completes "cannot ... FILE". */
export function fileError(verb: string, file: string, error: unknown, at?: Position): InputError {
  const { code, message } = error as NodeJS.ErrnoException;
  return inputError(`cannot ${verb} ${file}: ${CAUSES[code ?? ''] ?? message}`, at);
}

/** The text of a file that declares things, with plain line endings. */
export function decodeText(bytes: Buffer, file: string): string {
  const text = textOf(bytes)
    .replace(/^\uFEFF+/, '')
    .replace(/\r\n?/g, '\n');
  if (bytes.includes(0)) refuseBinary(bytes, text, file);
  if (bytes.includes(0) || isUtf8(bytes)) damaged.delete(file);
  else {
    damaged.add(file);
    // An accent saved in a Windows code page is harmless in a comment.
    const stray = /^(?![^\S\n]*[#;]|[^"'\uFFFD\n]*[^\S\n]#).*?\uFFFD/m.exec(text);
    if (stray) refuseDamaged(stray[0], positionIn(text, stray.index + stray[0].length - 1, file));
  }
  return text;
}

/** Throws if a value has lost a byte that was not UTF-8. Any guess at the letter could corrupt a password. */
export function refuseDamaged(value: string, at: Position): void {
  if (damaged.has(at.file) && value.includes('\uFFFD'))
    throw inputError('this line is neither UTF-8 nor UTF-16 text', at, 'Save the file as UTF-8.');
}

/** Zero bytes belong only in UTF-16, which comes in pairs and, as YAML says, starts with a mark or a plain letter. */
function refuseBinary(bytes: Buffer, text: string, file: string): void {
  const isSound = bytes.length % 2 === 0 && (bytes.readUInt8() >= 0xfe || text.charCodeAt(0) <= 0xff);
  const read = isSound ? text : bytes.toString();
  const nul = read.indexOf('\0');
  if (nul >= 0) throw inputError('this is not a text file: it holds a NUL byte', positionIn(read, nul, file));
}

export function positionIn(text: string, offset: number, file: string): Position {
  const lines = text.slice(0, offset).split('\n');
  return { file, line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
}
