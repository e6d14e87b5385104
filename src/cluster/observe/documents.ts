import { parse } from 'yaml';
import { type Dict, isDict, own, type Value } from '../../document/value.js';
import { parsed } from './answers.js';

/** A YAML or JSON mapping from a host. An empty text is an empty mapping. Under `failsafe` each scalar is text, as written. */
export function mappingIn(text: string, what: string, schema: 'yaml-1.1' | 'failsafe' = 'yaml-1.1'): Dict {
  return parsed(what, 'a YAML mapping', () => {
    const value: unknown =
      parse(text, { version: '1.1', schema, merge: true, logLevel: 'error', uniqueKeys: false }) || {};
    return isDict(value) ? value : undefined;
  });
}

/** The value at a path of keys, or undefined if the path ends early. */
export function valueAt(value: Value | undefined, ...keys: readonly string[]): Value | undefined {
  return keys.reduce((parent, key) => (isDict(parent) ? own(parent, key) : undefined), value);
}

export function textAt(value: Value | undefined, ...keys: readonly string[]): string {
  const found = valueAt(value, ...keys);
  return typeof found === 'string' ? found : '';
}
