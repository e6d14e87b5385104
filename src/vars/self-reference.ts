import { InputError } from '../document/diagnostic.js';
import type { Layer, Surroundings } from './layer.js';
import { SelfReferenceError } from './layer.js';
import { deferredIn } from './resolve.js';
import type { Resolver } from './resolver.js';

/**
 * Reports the variables of these hosts that refer to themselves, before any host is touched. The words in templates
 * pick the few suspects without compiling anything, and resolving those settles it.
 */
export function checkSelfReferences(resolver: Resolver, hosts: readonly string[], around?: Surroundings): void {
  const layers = new Set<Layer>([...(around?.vars ?? []), ...resolver.extraVars]);
  for (const host of hosts) for (const layer of resolver.inventory.layers(host)) layers.add(layer);
  // Reading a layer is also what finds a vault that these hosts need and that no password opens.
  const suspects = namesOnCycles([...layers].filter((layer) => resolver.loader.problems.attempt(() => layer.vars)));
  const surroundings = {
    defaults: [],
    vars: [],
    params: [],
    locals: () => undefined,
    searchPath: [],
    ...around,
    speculative: true,
  };
  for (const host of suspects.size > 0 ? hosts : []) {
    const scope = resolver.scope(host, surroundings);
    for (const name of suspects) {
      try {
        scope.get(name);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        if (!(error instanceof SelfReferenceError)) continue;
        for (const diagnostic of error.diagnostics) resolver.loader.problems.add(diagnostic);
        suspects.delete(name);
      }
    }
  }
}

/** What is left after taking away, again and again, each name that mentions none of the others. */
function namesOnCycles(layers: Iterable<Layer>): Set<string> {
  const mentions = new Map<string, Set<string>>();
  for (const { vars } of layers) {
    for (const [name, { raw }] of vars) {
      for (const { source } of deferredIn(raw)) {
        const words = mentions.get(name) ?? new Set<string>();
        for (const [tag] of source.matchAll(/\{[{%][^}]*/g))
          for (const [word] of tag.matchAll(/(?<![\w.])\w+/g)) words.add(word);
        mentions.set(name, words);
      }
    }
  }
  const left = new Set(mentions.keys());
  for (let before = Number.POSITIVE_INFINITY; left.size < before; ) {
    before = left.size;
    for (const name of left) if (![...(mentions.get(name) ?? [])].some((word) => left.has(word))) left.delete(name);
  }
  return left;
}
