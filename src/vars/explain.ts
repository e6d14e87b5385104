import { type Diagnostic, InputError, type Position } from '../document/diagnostic.js';
import { isDict, type Value } from '../document/value.js';
import { UndefinedError } from '../template/compile.js';
import { Derived, VaultText } from './deferred.js';
import { Deferred, type Definition } from './layer.js';
import type { Loader } from './loader.js';
import { deferredIn, mapLeaves } from './resolve.js';
import type { HostScope, Sourced } from './resolver.js';
import { holdsSecret, MASK } from './secrets.js';

export interface Source {
  readonly origin: string;
  readonly at?: Position;
  /** The value with its templates unrendered. */
  readonly written: Value;
}

export interface Explained {
  readonly name: string;
  /** Undefined if it cannot be worked out here; `problems` then says why. */
  readonly value?: Value;
  readonly problems: readonly Diagnostic[];
  /** Whether the value differs from what is written. */
  readonly computed: boolean;
  /** The winner first, then what it overrode. A magic variable has none. */
  readonly sources: readonly Source[];
  /** The variables that tsplay worked the value out from, and where each is set. */
  readonly from: readonly (Pick<Source, 'origin' | 'at'> & { readonly name: string })[];
}

/** The value and the history of each variable. */
export function explain(names: readonly string[], scope: HostScope, loader: Loader, showSecrets: boolean): Explained[] {
  // Every variable is read before any is masked: a secret may turn up inside one whose name sorts earlier.
  const outcomes = names.map((name) => attempt(name, scope));
  if (!showSecrets) for (const name of scope.names()) if (!names.includes(name)) noteSecrets(name, scope, loader);
  return outcomes.map(({ name, value, problems }) => {
    const definitions = scope.definitions(name);
    const [winner] = definitions;
    const from = (value !== undefined && winner?.raw instanceof Derived ? winner.raw.from(scope) : []).flatMap(
      (other) => scope.definitions(other).map(({ origin, at }) => ({ name: other, origin, at }))[0] ?? [],
    );
    const inVault = from.find(({ at }) => at && loader.isVaultFile(at.file));
    const shown = (each: Value, definition?: Definition): Value =>
      showSecrets ? each : concealed(name, each, definition, loader);
    const source = (definition: Sourced): Source => ({
      origin: definition.origin,
      at: definition.at,
      written: shown(written(definition), definition),
    });
    return {
      name,
      value: value === undefined ? undefined : shown(value, inVault ? { raw: null, at: inVault.at } : winner),
      problems,
      computed: winner !== undefined && [...deferredIn(winner.raw)].length > 0,
      sources: definitions.map(source),
      from,
    };
  });
}

function noteSecrets(name: string, scope: HostScope, { secrets }: Loader): void {
  const [winner] = scope.definitions(name);
  if (winner)
    secrets.addNamed(
      name,
      mapLeaves(winner.raw, (leaf) => (leaf instanceof Deferred ? null : (leaf as Value))),
    );
}

function attempt(name: string, scope: HostScope): Pick<Explained, 'name' | 'value' | 'problems'> {
  try {
    // Copied, so that a lazy mapping in it fails here if it is going to.
    return { name, value: mapLeaves(scope.get(name) ?? null, (leaf) => leaf as Value), problems: [] };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    // What is undefined now may be a fact or a result during a run, and only a run performs lookups with side effects.
    const hasEffects = error.message.includes('ahead of its task');
    if (!hasEffects && !(error instanceof UndefinedError)) {
      const at = scope.definitions(name)[0]?.at;
      return { name, problems: error.diagnostics.map((found) => ({ ...found, at: found.at ?? at })) };
    }
    const problems = error.diagnostics.map((found): Diagnostic => {
      const cause = hasEffects ? 'only a run performs its lookup' : found.message;
      return { ...found, severity: 'warning', message: `"${name}" has no value yet: ${cause}` };
    });
    return { name, problems };
  }
}

function written({ raw }: Definition): Value {
  return mapLeaves(raw, (leaf) => {
    if (leaf instanceof VaultText) return '!vault';
    if (leaf instanceof Derived) return `<${leaf.source}>`;
    return leaf instanceof Deferred ? leaf.source : (leaf as Value);
  });
}

/**
 * A variable's value for display. Knowing the name and the file, this hides more than masking by text can: a secret
 * of two characters, or a boolean from a vault.
 */
export function concealed(name: string, value: Value, definition: Definition | undefined, loader: Loader): Value {
  const { secrets } = loader;
  const fromVault = definition?.at !== undefined && loader.isVaultFile(definition.at.file);
  const hide = (key: string, part: Value): Value => {
    if (Array.isArray(part)) return part.map((item) => hide(key, item));
    if (isDict(part)) {
      const keyOf = (inner: string): string => (inner.startsWith('__ansible_unsafe') ? key : inner);
      return Object.fromEntries(Object.entries(part).map(([inner, item]) => [inner, hide(keyOf(inner), item)]));
    }
    if (fromVault) return MASK;
    if (typeof part === 'string' && /^(?:!vault|\{\{\s*[\w.]+\s*\}\})$/.test(part)) return part;
    return holdsSecret(key, part) || (typeof part === 'string' && secrets.has(part)) ? MASK : secrets.maskValue(part);
  };
  return hide(name, value);
}
