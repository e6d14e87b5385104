// A ClusterConfiguration with its lists of flags, variables, volumes and names as mappings, so that each item has a path.
import { type Dict, isDict, type Value } from '../../document/value.js';
import { gates } from '../../inventory/foreign/forms.js';
import { inOwnForm } from '../plan/extra-args.js';

const BY_NAME = ['extraEnvs', 'extraVolumes'];
const isNames = (key: string): boolean => /certSANs$/i.test(key);

/** A flag that is given more than once has a list of values. Each feature gate has a key of its own. */
export function keyedFlags(flags: readonly (readonly [string, Value])[]): Dict {
  const byName = new Map<string, string[]>();
  for (const [name, value] of flags) {
    const text = String(value).replace(/^(True|False)$/, (word) => word.toLowerCase());
    byName.set(name, [...(byName.get(name) ?? []), text]);
  }
  return Object.fromEntries(
    [...byName].map(([name, texts]) => [
      name,
      (name === 'feature-gates' && gates(texts.join(','))) || (texts.length === 1 ? (texts[0] ?? '') : texts),
    ]),
  );
}

export function flagValues(value: Value): string[] {
  if (!isDict(value)) return [value].flat().map(String);
  const pairs = Object.entries(value).map(([name, isOn]) => `${name}=${isOn}`);
  return [pairs.join(',')];
}

export function keyed(configuration: Dict): Dict {
  const entries = Object.entries(configuration).map(([key, value]): [string, Value] => {
    const items = Array.isArray(value) && value.every(isDict) ? value : undefined;
    if (key === 'extraArgs' && (items || isDict(value))) {
      const flags = items?.map(({ name, value: text }) => [String(name), text ?? ''] as const);
      return [key, keyedFlags(flags ?? Object.entries(value as Dict))];
    }
    if (BY_NAME.includes(key) && items)
      return [key, Object.fromEntries(items.map(({ name, ...rest }) => [String(name), rest]))];
    if (isNames(key) && Array.isArray(value))
      return [key, Object.fromEntries(value.map((name) => [String(name), true]))];
    return [key, isDict(value) ? keyed(value) : value];
  });
  return Object.fromEntries(entries);
}

/** In the form that the `apiVersion` takes. */
export function unkeyed(configuration: Dict): Dict {
  const listed = (tree: Dict): Dict => {
    const entries = Object.entries(tree).map(([key, value]): [string, Value] => {
      if (!isDict(value)) return [key, value];
      const items = Object.entries(value);
      if (key === 'extraArgs')
        return [key, items.flatMap(([name, each]) => flagValues(each).map((text) => ({ name, value: text })))];
      if (BY_NAME.includes(key)) return [key, items.map(([name, rest]) => ({ name, ...(isDict(rest) && rest) }))];
      return [key, isNames(key) ? Object.keys(value) : listed(value)];
    });
    return Object.fromEntries(entries);
  };
  return inOwnForm(listed(configuration));
}
