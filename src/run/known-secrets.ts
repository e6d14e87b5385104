import { unlessFaulty } from '../document/diagnostic.js';
import { isDict } from '../document/value.js';
import type { Play } from '../playbook/model.js';
import { playSurroundings } from '../playbook/surroundings.js';
import { stepsOf } from '../playbook/walk.js';
import { VaultText } from '../vars/deferred.js';
import { Deferred, type Layer, type Raw } from '../vars/layer.js';
import { resolveRaw } from '../vars/resolve.js';
import type { Resolver } from '../vars/resolver.js';
import { isSecretName, type Secrets } from '../vars/secrets.js';

/** A part of a variable that is secret, but whose text is known only once it is rendered or decrypted. */
interface Hidden {
  readonly name: string;
  readonly raw: Deferred;
}

const found = new WeakMap<Layer, Hidden[]>();

/**
 * Tells the mask of every secret that a play declares for its hosts, whether or not a task reads it: a host may show
 * one first, in a diff or an error. One that needs a fact, a result or a command becomes known when it is read.
 */
export function learnSecrets(resolver: Resolver, play: Play, hosts: readonly string[]): void {
  const { secrets } = resolver.loader;
  const surroundings = { ...playSurroundings(play), speculative: true, warn: (): void => undefined };
  const ofSteps = stepsOf(play).flatMap(({ settings }) => [
    settings.defaults,
    settings.roleVars,
    settings.vars,
    settings.params,
  ]);
  const layers = new Set([...resolver.extraVars, ...surroundings.vars, ...[...new Set(ofSteps)].flat()]);
  const shared = [...layers].flatMap((layer) => hiddenIn(layer, secrets));
  for (const host of hosts) {
    const scope = resolver.scope(host, surroundings);
    const own = resolver.inventory.layers(host).flatMap((layer) => hiddenIn(layer, secrets));
    for (const { name, raw } of [...shared, ...own]) unlessFaulty(() => secrets.addNamed(name, resolveRaw(raw, scope)));
  }
}

function hiddenIn(layer: Layer, secrets: Secrets): Hidden[] {
  const known = found.get(layer);
  if (known) return known;
  const parts: Hidden[] = [];
  const seen = new Set<Raw>();
  const search = (name: string, raw: Raw): void => {
    if (raw instanceof Deferred) {
      if (raw instanceof VaultText || isSecretName(name)) parts.push({ name, raw });
    } else if ((Array.isArray(raw) || isDict(raw)) && !seen.has(raw)) {
      seen.add(raw);
      for (const [key, part] of Object.entries(raw)) search(Array.isArray(raw) ? name : key, part);
    }
  };
  unlessFaulty(() => {
    for (const [name, { raw }] of layer.vars) {
      secrets.addDeclared(name, raw);
      search(name, raw);
    }
  });
  found.set(layer, parts);
  return parts;
}
