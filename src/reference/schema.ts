import type { Argument } from '../modules/arguments.js';
import type { Module } from '../modules/module.js';
import type { Signature } from '../playbook/action.js';
import { INCLUDE_SIGNATURES } from '../playbook/include.js';
import { PLAY_KEYWORDS } from '../playbook/play.js';
import { OPTIONS, STEP_KEYWORDS } from '../playbook/settings.js';
import { BLOCK_KEYWORDS } from '../playbook/steps.js';
import { LOOP_CONTROL_KEYWORDS, TASK_KEYWORDS } from '../playbook/task.js';

type Schema = Readonly<Record<string, unknown>>;
type Typed = Pick<Argument, 'type' | 'choices'>;

const ref = (name: string): Schema => ({ $ref: `#/definitions/${name}` });
const listOf = (name: string): Schema => ({ type: ['array', 'null'], items: ref(name) });
const NAMES: Schema = { type: ['string', 'number', 'array'] };
const CONDITION: Schema = { type: ['string', 'boolean', 'number', 'array', 'null'] };
const OBJECT = { type: 'object', additionalProperties: false };

const TYPES: Record<Argument['type'], Schema> = {
  str: { type: ['string', 'number', 'boolean', 'null'] },
  localPath: { type: ['string', 'number', 'null'] },
  bool: ref('boolean'),
  int: ref('number'),
  float: ref('number'),
  list: {},
  strings: { type: ['array', 'string', 'number', 'boolean', 'null'] },
  ints: { type: ['array', 'string', 'number', 'null'] },
  dict: { anyOf: [{ type: ['object', 'null'] }, ref('template')] },
  raw: {},
};

/** Keywords that are in none of these may hold anything. */
const KEYWORDS: Readonly<Record<string, Schema>> = {
  ...mapValues(OPTIONS, typed),
  ...same(['pre_tasks', 'tasks', 'post_tasks', 'handlers', 'block', 'rescue', 'always'], listOf('step')),
  ...same(['when', 'changed_when', 'failed_when', 'until', 'break_when'], CONDITION),
  ...same(['gather_facts', 'force_handlers', 'extended', 'extended_allitems'], TYPES.bool),
  ...same(['retries', 'delay', 'async', 'poll', 'pause', 'gather_timeout', 'lock_timeout'], TYPES.float),
  ...same(['hosts', 'tags', 'notify', 'listen'], NAMES),
  ...same(['name', 'register', 'loop_var', 'index_var'], TYPES.str),
  roles: listOf('role'),
  vars: { type: ['object', 'array', 'null'] },
  loop: { anyOf: [{ type: 'array' }, ref('template')] },
  loop_control: ref('loop_control'),
  env: {
    anyOf: [listOf('variable'), ref('template')],
    description: 'Environment variables, as Kubernetes lists them.',
  },
  id: { ...TYPES.str, description: 'A name by which other steps can need this one.' },
  needs: { ...NAMES, description: 'The ids to wait for, instead of everything before this step. [] starts at once.' },
  skip_reason: { ...TYPES.str, description: 'What to say when "when" is false.' },
  lock: { ...TYPES.str, description: 'Lets only one run with this lock at a time work on a host.' },
  shardable: { ...TYPES.bool, description: 'Whether --shard may split the hosts of this play.' },
  output: { enum: ['full', 'brief'], description: 'brief leaves the tasks that were ok or skipped out of the log.' },
  templating: { enum: ['handlebars', 'jinja'], description: "The dialect of this play's templates." },
  strategy: { enum: ['linear', 'free', 'ansible.builtin.linear', 'ansible.builtin.free'] },
  order: { enum: ['inventory', 'reverse_inventory', 'sorted', 'reverse_sorted', 'shuffle'] },
};

/** A JSON Schema for a playbook, or for a file of tasks or handlers. */
export function schemaFor(kind: 'playbook' | 'tasks', modules: readonly Module[]): Schema {
  const actions: (Signature & Partial<Module>)[] = [...Object.values(INCLUDE_SIGNATURES), ...modules];
  const calls = actions.flatMap(({ name, aliases = [] }) =>
    [name, ...aliases]
      .flatMap((each) => (each.includes('.') ? [each] : [each, `ansible.builtin.${each}`]))
      .map((each) => [each, ref(`module.${name}`)]),
  );
  const imports = ['import_playbook', 'ansible.builtin.import_playbook'];
  const has = (keys: readonly string[]): Schema => ({ anyOf: keys.map((key) => ({ required: [key] })) });
  const fieldRef = { ...OBJECT, properties: { fieldPath: TYPES.str, apiVersion: TYPES.str }, required: ['fieldPath'] };
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: kind === 'playbook' ? 'A tsplay playbook' : 'A file of tsplay tasks',
    ...listOf(kind === 'playbook' ? 'entry' : 'step'),
    definitions: {
      template: { type: 'string', pattern: '\\{[{%]' },
      boolean: { anyOf: [{ type: ['boolean', 'null'] }, { enum: spellingsOfBooleans() }, ref('template')] },
      number: {
        anyOf: [{ type: ['number', 'null'] }, { type: 'string', pattern: '^\\s*-?[0-9.]+\\s*$' }, ref('template')],
      },
      entry: choose(has(imports), 'import_playbook', 'play'),
      step: choose(has(['block', 'rescue', 'always']), 'block', 'task'),
      play: { ...OBJECT, properties: keywords(PLAY_KEYWORDS), required: ['hosts'] },
      import_playbook: { ...OBJECT, properties: keywords([...imports, 'name', 'when', 'skip_reason', 'tags', 'vars']) },
      role: { type: ['string', 'object'], properties: keywords(['role', ...STEP_KEYWORDS]), ...has(['role', 'name']) },
      block: { ...OBJECT, properties: keywords(BLOCK_KEYWORDS), required: ['block'] },
      task: {
        ...OBJECT,
        properties: { ...Object.fromEntries(calls), ...keywords(TASK_KEYWORDS) },
        patternProperties: { '^with_': {} },
      },
      loop_control: { ...OBJECT, properties: keywords(LOOP_CONTROL_KEYWORDS) },
      variable: {
        ...OBJECT,
        properties: { name: TYPES.str, value: TYPES.str, valueFrom: { type: 'object', properties: { fieldRef } } },
        required: ['name'],
      },
      ...Object.fromEntries(actions.map((action) => [`module.${action.name}`, argumentsOf(action)])),
    },
  };
}

/** Nothing is `required`: an argument may also come from `args` or `module_defaults`. */
function argumentsOf({ args, description, open, expressions = [] }: Signature & Partial<Module>): Schema {
  const properties = Object.entries(args).flatMap(([name, argument]) => {
    const shape = expressions.includes(name) ? CONDITION : typed(argument);
    // Beside a $ref, draft 7 ignores every other keyword.
    const schema = {
      ...('$ref' in shape ? { allOf: [shape] } : shape),
      description: argument.description,
      default: argument.default,
    };
    return [name, ...(argument.aliases ?? [])].map((each) => [each, schema]);
  });
  return {
    description,
    type: ['object', 'string', 'null'],
    properties: Object.fromEntries(properties),
    additionalProperties: open ?? false,
  };
}

function typed({ type, choices }: Typed): Schema {
  if (!choices) return TYPES[type];
  // YAML reads the choices yes and no as booleans.
  const booleans = choices.some((choice) => /^(?:yes|no|true|false)$/.test(String(choice))) ? [true, false] : [];
  const one = { anyOf: [{ enum: [...choices, ...booleans, null] }, ref('template')] };
  return type === 'strings' || type === 'list' ? { anyOf: [{ type: 'string' }, { type: 'array', items: one }] } : one;
}

/** Editors read YAML 1.2, where `yes` is text. */
function spellingsOfBooleans(): (string | number)[] {
  const words = ['yes', 'no', 'on', 'off', 'true', 'false'];
  return [0, 1, ...words.flatMap((word) => [word, word.toUpperCase(), word.charAt(0).toUpperCase() + word.slice(1)])];
}

function choose(test: Schema, yes: string, no: string): Schema {
  // biome-ignore lint/suspicious/noThenProperty: it is the JSON Schema keyword
  return { type: 'object', if: test, then: ref(yes), else: ref(no) };
}

function keywords(names: readonly string[]): Schema {
  return Object.fromEntries(names.map((name) => [name, KEYWORDS[name] ?? {}]));
}

function same(names: readonly string[], schema: Schema): Record<string, Schema> {
  return Object.fromEntries(names.map((name) => [name, schema]));
}

function mapValues<T>(record: Readonly<Record<string, T>>, change: (value: T) => Schema): Record<string, Schema> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]));
}
