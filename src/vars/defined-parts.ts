import { isDict, type Value } from '../document/value.js';
import { overlay } from '../template/file-variables.js';
import { unlessUndefined } from '../template/source.js';
import type { Scope } from '../template/template.js';
import type { Raw } from './layer.js';
import { resolveRaw } from './resolve.js';
import type { HostScope } from './resolver.js';

/** A value without the items of its lists that read something undefined, also where such a list is in a variable. */
export function definedParts(raw: Raw, scope: HostScope): Value {
  const entered = new Set<string>();
  const lenient: Scope = {
    ...overlay(scope, (name) => {
      const whole = unlessUndefined(() => scope.get(name));
      const declared = whole === undefined && !entered.has(name) ? scope.definitions(name)[0] : undefined;
      if (!declared) return scope.get(name);
      entered.add(name);
      try {
        return partsOf(declared.raw);
      } finally {
        entered.delete(name);
      }
    }),
    dropsUndefined: true,
  };
  function partsOf(part: Raw): Value {
    if (isDict(part)) return Object.fromEntries(Object.entries(part).map(([key, inner]) => [key, partsOf(inner)]));
    if (!Array.isArray(part)) return resolveRaw(part, lenient);
    return part.flatMap((inner) => unlessUndefined(() => [partsOf(inner)]) ?? []);
  }
  return partsOf(raw);
}
