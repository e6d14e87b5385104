import {
  any,
  type Builtin,
  builtin,
  flag,
  integer,
  keywords,
  oneOf,
  optional,
  or,
  rest,
  string,
  text,
} from './builtin.js';
import { range, toMapping } from './containers.js';
import { Callable, type Data, missing, stored } from './data.js';
import { lookup } from './lookups/index.js';
import { Namespace } from './objects.js';
import type { Dialect } from './template.js';
import { now } from './time.js';

/** `dialect` is that of the caller. */
export function lookupFunction(wantlist: boolean, dialect: Dialect = 'jinja'): Builtin {
  return builtin(
    {
      name: string,
      terms: rest,
      wantlist: or(flag, wantlist),
      errors: or(oneOf('strict', 'warn', 'ignore'), 'strict'),
      options: keywords,
    },
    (args, scope) => lookup(args, scope, dialect),
  );
}

function cycler(values: Data[]): Namespace {
  let index = 0;
  const state = new Namespace(new Map([['current', values[0] ?? null]]));
  const moveTo = (next: number): Data => {
    const previous = values[index] ?? null;
    index = next % values.length;
    state.values.set('current', values[index] ?? null);
    return previous;
  };
  state.values.set('next', new Callable('next', () => moveTo(index + 1)));
  state.values.set('reset', new Callable('reset', () => moveTo(0) && null));
  return state;
}

/** The functions that a Jinja expression can call. */
export const GLOBALS = {
  lookup: lookupFunction(false),
  query: lookupFunction(true),
  q: lookupFunction(true),
  range: builtin({ start: integer, stop: optional(integer), step: or(integer, 1) }, ({ start, stop, step }) =>
    stop === undefined ? range(0, start, step) : range(start, stop, step),
  ),
  dict: builtin({ base: rest, entries: keywords }, ({ base, entries }) => toMapping(base, entries)),
  namespace: builtin(
    { base: rest, entries: keywords },
    ({ base, entries }) => new Namespace(new Map(Object.entries(toMapping(base, entries)))),
  ),
  cycler: builtin({ values: rest }, ({ values }) => cycler(values.map(stored))),
  joiner: builtin({ sep: or(any, ', ') }, ({ sep }) => {
    let calls = 0;
    return new Callable('joiner', () => (calls++ === 0 ? '' : sep));
  }),
  now: builtin({ utc: or(flag, false), fmt: optional(string) }, ({ utc, fmt }, scope) => now(utc, fmt, scope)),
  undef: builtin({ hint: or(text, 'a mandatory variable has not been overridden') }, ({ hint }) => missing(hint)),
} satisfies Record<string, Builtin>;
