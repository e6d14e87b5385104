import { type InputError, inputError } from '../document/diagnostic.js';
import { lazyDict } from '../document/lazy-dict.js';
import { checkSize } from '../document/size.js';
import { type Dict, isDict, own, type Value } from '../document/value.js';
import { SealedError } from '../template/source.js';
import type { Scope } from '../template/template.js';
import { Derived, VaultText } from './deferred.js';
import { type Definition, type RawDict, SelfReferenceError } from './layer.js';
import { mapLeaves, resolveRaw } from './resolve.js';
import { LockedError } from './vault.js';

type OnHost = Scope & { readonly host: string };

interface Link {
  readonly scope: OnHost;
  /** A variable, or the path to one of its members. */
  readonly name: string;
  readonly definition: Definition;
  /** What the mapping's own templates see of it while it is being rendered. */
  view?: Dict;
}

const MAX_LENGTH = 100;

/** The variables being rendered right now, outermost first. Rendering is synchronous, so one chain serves all hosts. */
export class Chain {
  private readonly links: Link[] = [];

  get hasViews(): boolean {
    return this.links.some((link) => link.view);
  }

  render(scope: OnHost, name: string, definition: Definition): Value {
    const { links } = this;
    const { raw } = definition;
    const earlier = links.find((link) => link.scope === scope && link.name === name);
    if (earlier) {
      if (!isDict(raw)) throw selfReference(links.slice(links.indexOf(earlier)));
      // One member of a mapping may read another, as in `app: { dir: /srv, log: "{{ app.dir }}/log" }`.
      earlier.view ??= this.view(scope, name, raw, definition);
      return earlier.view;
    }
    if (links.length >= MAX_LENGTH) {
      throw inputError(`"${name}" is reached through more than ${MAX_LENGTH} other variables`, definition.at);
    }
    links.push({ scope, name, definition });
    try {
      const value = resolveRaw(raw, scope);
      // tsplay's own values are made of those that have been measured.
      if (!(raw instanceof Derived)) checkSize(value, `the variable "${name}"`, definition.at);
      // Copying reads every member of any view in the value, which ends a mapping that holds itself with an error.
      return this.hasViews ? mapLeaves(value, (leaf) => leaf as Value) : value;
    } catch (error) {
      throw raw instanceof VaultText && error instanceof LockedError
        ? new SealedError(error.diagnostics, raw.source)
        : error;
    } finally {
      links.pop();
    }
  }

  private view(scope: OnHost, path: string, raw: RawDict, { at }: Definition): Dict {
    const members = new Map<string, Value>();
    return lazyDict({
      has: (key) => Object.hasOwn(raw, key),
      keys: () => Object.keys(raw),
      get: (key) => {
        const name = `${path}.${key}`;
        const member = own(raw, key) ?? null;
        const value =
          members.get(key) ??
          (isDict(member)
            ? this.view(scope, name, member, { raw, at })
            : this.render(scope, name, { raw: member, at }));
        members.set(key, value);
        return value;
      },
    });
  }
}

function selfReference(links: readonly Link[]): InputError {
  // Told from its first name, so that one loop is one error wherever it was entered.
  const start = links.reduce((least, link, index) => (link.name < (links[least]?.name ?? '') ? index : least), 0);
  const loop = [...links.slice(start), ...links.slice(0, start)];
  const [first, ...rest] = loop as [Link, ...Link[]];
  const label = ({ scope, name }: Link): string =>
    scope.host === first.scope.host ? name : `hostvars['${scope.host}'].${name}`;
  return new SelfReferenceError([
    {
      severity: 'error',
      message: `the variable "${first.name}" refers to itself: ${[...loop, first].map(label).join(' -> ')}`,
      at: first.definition.at,
      fix: 'A variable cannot build on a value that it overrides. Give one of them another name.',
      related: rest.flatMap(({ name, definition: { at } }) => (at ? [{ message: `"${name}" is set here`, at }] : [])),
    },
  ]);
}
