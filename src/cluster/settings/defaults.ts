import type { Value } from '../../document/value.js';
import type { Scope } from '../../template/template.js';
import { Derived } from '../../vars/deferred.js';
import type { Definition, Layer } from '../../vars/layer.js';
import { otherNamesOf, sourcesOf, translate, translatedValue } from '../foreign/translate.js';
import { DEFAULTS_ORIGIN, declaredAt } from './diagnose.js';
import { defaultOf } from './read.js';
import type { Entries, Setting } from './setting.js';

const REFERENCE = { file: 'docs/settings.md', line: 1, column: 1 };

function layerOf(settings: Entries, isIn: (name: string, entry: Setting) => boolean): Layer {
  const defined = Object.entries(settings).filter(([name, entry]) => isIn(name, entry));
  return { origin: DEFAULTS_ORIGIN, vars: new Map(defined.map(([name, entry]) => [name, definitionOf(name, entry)])) };
}

/** The table's defaults as variables, so that tasks and `tsplay vars` see each setting's final value under its name. */
export function defaultsLayer(settings: Entries): Layer {
  return layerOf(settings, (_, { isFact }) => !isFact);
}

/** The settings that a run leaves in facts, on a host where another tool's variable gives them a value. */
export function earlyFacts(settings: Entries): (scope: Scope) => Layer {
  return (scope) =>
    layerOf(settings, (name, { isFact = false }) => isFact && sourcesOf(name).some((each) => declaredAt(each, scope)));
}

function definitionOf(name: string, entry: Setting): Definition {
  const { shape, shown = 'worked out' } = entry;
  if (sourcesOf(name).length === 0 && !(entry.default instanceof Function)) return { raw: entry.default as Value };
  const resolve = (scope: Scope): Value => translatedValue(name, shape, scope) ?? (defaultOf(entry, scope) as Value);
  const from = (scope: Scope): readonly string[] => translate(name, shape, scope).from;
  return { raw: new Derived(otherNamesOf(name).join(', or ') || shown, REFERENCE, resolve, from) };
}
