import { homedir } from 'node:os';
import { inputError, type Position } from '../document/diagnostic.js';
import { parseKeyValues } from '../document/key-value.js';
import type { Dialect } from '../template/template.js';
import type { Definition, Layer } from './layer.js';
import type { Loader } from './loader.js';

export const ORIGIN = 'extra vars';
const FORMS = 'Give -e name=value, -e \'{"name": "value"}\' or -e @FILE. Quote a value with spaces: -e \'name="a b"\'.';

/** The layers for each `-e`: `key=value` words, YAML or JSON, or `@file`. */
export function readExtraVars(values: readonly string[], loader: Loader, dialect: Dialect): Layer[] {
  return values.flatMap((value, index) => loader.problems.attempt(() => readOne(value, index, loader, dialect)) ?? []);
}

function readOne(text: string, index: number, loader: Loader, dialect: Dialect): Layer[] {
  const file = index === 0 ? '<-e>' : `<-e ${index + 1}>`;
  if (text.startsWith('@')) {
    const node = loader.yaml(expandHome(text.slice(1)));
    return node ? [loader.layer(ORIGIN, node, dialect)] : [];
  }
  if (/^\s*[{[]/.test(text))
    return (loader.documents(text, file) ?? []).map((node) => loader.layer(ORIGIN, node, dialect));
  const vars = new Map<string, Definition>();
  const { pairs, rest } = parseKeyValues(text, () => true);
  const place = (offset: number): Position => ({ file, line: 1, column: offset + 1 });
  if (rest.trim() !== '') {
    // The word itself is not shown: it may be the second half of a password.
    const at = place(text.lastIndexOf(rest.trim().split(/\s/, 1)[0] ?? ''));
    throw inputError('this part of an extra variable is not name=value', at, FORMS);
  }
  for (const { key, value, offset } of pairs) {
    const at = place(offset);
    if (loader.checkName(key, at)) vars.set(key, { raw: loader.rawText(value, dialect, at), at });
  }
  return [{ origin: ORIGIN, vars }];
}

export function expandHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, () => homedir());
}
