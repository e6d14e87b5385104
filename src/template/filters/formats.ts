import { own } from '../../document/value.js';
import {
  any,
  type Builtin,
  type Builtins,
  builtin,
  flag,
  integer,
  list,
  mapping,
  oneOf,
  optional,
  or,
  type Parameter,
  string,
} from '../builtin.js';
import { type Data, isMapping } from '../data.js';
import { repeat } from '../limits.js';
import { Fault } from '../source.js';
import { fromJson, toJson, unicodeEscape } from './json.js';
import { fromToml, toToml, toTomlDocument } from './toml.js';
import { fromYaml, toYaml } from './yaml.js';

const margin: Parameter<string> = {
  read: (value) => (typeof value === 'string' ? value : repeat(' ', integer.read(value))),
};
const [on, off] = [or(flag, true), or(flag, false)];

function jsonWriter(isNice: boolean): Builtin {
  return builtin(
    {
      value: any,
      indent: isNice ? or(optional(margin), '    ') : optional(margin),
      sort_keys: isNice ? on : off,
      ensure_ascii: on,
      separators: optional(list),
      // Vault values are already plain text by the time that a filter sees them.
      vault_to_text: on,
      preprocess_unsafe: on,
    },
    ({ value, indent, sort_keys, ensure_ascii, separators }) =>
      toJson(value, {
        indent,
        sortKeys: sort_keys,
        ensureAscii: ensure_ascii,
        separators: separators?.map(string.read),
      }),
  );
}

function yamlWriter(isNice: boolean): Builtin {
  return builtin(
    {
      value: any,
      indent: or(integer, isNice ? 4 : 2),
      width: or(integer, 80),
      sort_keys: on,
      default_flow_style: isNice ? or(optional(flag), false) : optional(flag),
      default_style: optional(oneOf('"', "'", '')),
      explicit_start: off,
      explicit_end: off,
      allow_unicode: on,
    },
    (args) => {
      const indent = args.indent > 1 && args.indent < 10 ? args.indent : 2;
      return toYaml(args.value, {
        indent,
        width: args.width < 0 ? Infinity : args.width > indent * 2 ? args.width : 80,
        sortKeys: args.sort_keys,
        flow: args.default_flow_style,
        quote: args.default_style || undefined,
        explicitStart: args.explicit_start,
        explicitEnd: args.explicit_end,
      });
    },
  );
}

/** Ansible's older JSON wraps text that is no template. Here no text from JSON is one. */
function unmarked(value: Data): Data {
  if (Array.isArray(value)) return value.map(unmarked);
  if (!isMapping(value)) return value;
  const unsafe = own(value, '__ansible_unsafe');
  return unsafe ?? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, unmarked(item)]));
}

export const FORMAT_FILTERS: Builtins = {
  to_json: jsonWriter(false),
  to_nice_json: jsonWriter(true),
  tojson: builtin({ value: any, indent: optional(margin) }, ({ value, indent }) =>
    toJson(value, { indent, sortKeys: true, ensureAscii: true }).replace(/[<>&']/g, unicodeEscape),
  ),
  from_json: builtin(
    { string, profile: optional(oneOf('tagless', 'legacy', 'inventory_legacy')) },
    ({ string, profile = 'tagless' }) => (profile === 'tagless' ? fromJson(string) : unmarked(fromJson(string))),
  ),
  to_yaml: yamlWriter(false),
  to_nice_yaml: yamlWriter(true),
  from_yaml: builtin({ value: any }, ({ value }) => {
    if (typeof value !== 'string') return value;
    const [first = null, ...others] = fromYaml(value);
    if (others.length > 0) throw new Fault('the text holds several YAML documents', 'Use from_yaml_all.');
    return first;
  }),
  from_yaml_all: builtin({ value: any }, ({ value }) => (typeof value === 'string' ? fromYaml(value) : (value ?? []))),
  to_toml: builtin({ value: any }, ({ value }) => toToml(value)),
  to_toml_document: builtin({ mapping }, ({ mapping }) => toTomlDocument(mapping)),
  from_toml: builtin({ string }, ({ string }) => fromToml(string)),
};
