import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import { type InputError, inputError, type Position } from './diagnostic.js';

const MAX_FILE_BYTES = 64 * 1024 * 1024;

const sources = new Map<string, string>();

/** Keeps a file's text, so that a diagnostic can quote its line. */
export function rememberSource(file: string, text: string): void {
  sources.set(file, text);
}

export function sourceOf(file: string): string | undefined {
  return sources.get(file);
}

export function sourceLine({ file, line }: Position): string | undefined {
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

export function decodeText(bytes: Buffer, file: string): string {
  const text = decode(bytes, file).replace(/^\uFEFF+/, '');
  const nul = text.indexOf('\0');
  if (nul >= 0) throw inputError('this is not a text file: it holds a NUL byte', positionIn(text, nul, file));
  return text.replace(/\r\n?/g, '\n');
}

function decode(bytes: Buffer, file: string): string {
  const [first, second] = bytes;
  if (bytes.length % 2 === 0) {
    // Without a byte order mark, UTF-16 shows as a zero beside the first character.
    if ((first === 0xff && second === 0xfe) || (first && second === 0)) return bytes.toString('utf16le');
    if ((first === 0xfe && second === 0xff) || (first === 0 && second)) {
      return Buffer.from(bytes).swap16().toString('utf16le');
    }
  }
  const text = bytes.toString('utf8');
  if (isUtf8(bytes)) return text;
  // An accent saved in a Windows code page is harmless in a comment. In a value, any guess could corrupt a password.
  let offset = 0;
  for (const line of text.split('\n')) {
    const column = line.indexOf('\uFFFD');
    if (column >= 0 && !/^\s*[#;]|^[^"'\uFFFD]*\s#/.test(line)) {
      const at = positionIn(text, offset + column, file);
      throw inputError('this line is neither UTF-8 nor UTF-16 text', at, 'Save the file as UTF-8.');
    }
    offset += line.length + 1;
  }
  return text;
}

export function positionIn(text: string, offset: number, file: string): Position {
  const lines = text.slice(0, offset).split('\n');
  return { file, line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
}
