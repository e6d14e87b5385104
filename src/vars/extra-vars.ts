import { homedir } from 'node:os';
import { inputError } from '../document/diagnostic.js';
import type { Dialect } from '../template/template.js';
import type { Definition, Layer } from './layer.js';
import type { Loader } from './loader.js';

const ORIGIN = 'extra vars';
const FORMS = 'Give -e name=value, -e \'{"name": "value"}\' or -e @FILE. Quote a value with spaces: -e \'name="a b"\'.';

/** A word runs to the next space that is outside quotes and template braces. */
const WORD = /(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\{\{.*?\}\}|\{%.*?%\}|\S)+/gs;

export function readExtraVars(text: string, index: number, loader: Loader, dialect: Dialect): Layer[] {
  const file = index === 0 ? '<-e>' : `<-e ${index + 1}>`;
  if (text.startsWith('@')) {
    const node = loader.yaml(expandHome(text.slice(1)));
    return node ? [loader.layer(ORIGIN, node, dialect)] : [];
  }
  if (/^\s*[{[]/.test(text))
    return (loader.documents(text, file) ?? []).map((node) => loader.layer(ORIGIN, node, dialect));
  const vars = new Map<string, Definition>();
  for (const { 0: word, index: offset } of text.matchAll(WORD)) {
    const at = { file, line: 1, column: offset + 1 };
    const equals = word.indexOf('=');
    // The word itself is not shown: it may be the second half of a password.
    if (equals < 1) throw inputError('this part of an extra variable is not name=value', at, FORMS);
    const name = word.slice(0, equals);
    const raw = loader.rawText(unquote(word.slice(equals + 1)), dialect, at);
    if (loader.checkName(name, at)) vars.set(name, { raw, at });
  }
  return [{ origin: ORIGIN, vars }];
}

const ESCAPES: Readonly<Record<string, string>> = { n: '\n', t: '\t', r: '\r' };

function unquote(text: string): string {
  const inner = /^(["'])(.*)\1$/s.exec(text)?.[2] ?? text;
  return inner.replace(/\\([\\"'ntr])/g, (_, letter: string) => ESCAPES[letter] ?? letter);
}

export function expandHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, () => homedir());
}
