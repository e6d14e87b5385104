import { printable } from '../document/safe-text.js';

/** POSIX shell text in which every value is quoted. Build one with `sh`. */
export class Script {
  constructor(readonly text: string) {}
}

export type ScriptPart = string | number | Script | readonly ScriptPart[];

export function quote(word: string): string {
  if (word.includes('\0')) throw new RangeError('a shell word cannot hold a NUL character');
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

/** A command as a person would type it, with quotes only where a shell needs them. */
export function commandLine(words: readonly string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : quote(printable(word)))).join(' ');
}

const unescaped = new WeakMap<TemplateStringsArray, string[]>();

/**
 * sh`rm -f -- ${path}`: a string or number becomes one quoted word, a list becomes one word per item, and a Script
 * goes in as it is. The literal parts are raw, so `\n` reaches the shell as written; write `\${name}` for the
 * shell's own `${name}`.
 */
export function sh(literals: TemplateStringsArray, ...parts: readonly ScriptPart[]): Script {
  let pieces = unescaped.get(literals);
  if (!pieces) {
    pieces = literals.raw.map((literal) => literal.replaceAll('\\${', '${'));
    unescaped.set(literals, pieces);
  }
  let text = '';
  for (let index = 0; index < pieces.length; index++) {
    const part = parts[index];
    text += pieces[index] + (part === undefined ? '' : spell(part));
  }
  return new Script(text);
}

/** A command of the shell itself that prints any bytes. */
export function printing(bytes: Buffer): Script {
  const format = bytes.toString('latin1').replace(/^-|[^\n -~]|['%\\]/g, (byte) => ESCAPES[byte.charCodeAt(0)] ?? '');
  return new Script(`printf '${format}'`);
}

const ESCAPES = Array.from({ length: 256 }, (_, byte) => `\\${byte.toString(8).padStart(3, '0')}`);

/** Scripts one after another; a false or undefined entry is left out. */
export function lines(...scripts: readonly (Script | false | undefined)[]): Script {
  return new Script(
    scripts
      .filter((script) => !!script)
      .map(({ text }) => text)
      .join('\n'),
  );
}

function spell(part: ScriptPart): string {
  if (part instanceof Script) return part.text;
  return typeof part === 'object' ? part.map(spell).join(' ') : quote(String(part));
}
