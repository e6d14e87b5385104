import { asBoolean, type Dict, isDict, own, type Value } from '../../document/value.js';
import { type Argument, ArgumentError, convertArgument } from '../arguments.js';
import { defineModule } from '../module.js';

const TYPES: Readonly<Record<string, Argument['type']>> = {
  str: 'str',
  path: 'str',
  bool: 'bool',
  int: 'int',
  float: 'float',
  list: 'list',
  dict: 'dict',
};

export const validateArgumentSpec = defineModule({
  name: 'validate_argument_spec',
  description: "Checks variables against a spec. A role's `argument_specs` run through it before its first task.",
  example: '- validate_argument_spec:\n    argument_spec: { port: { type: int, required: true } }',
  control: true,
  args: {
    argument_spec: { type: 'dict', description: 'The options, as in `meta/argument_specs.yml`.', required: true },
    validate_args_context: { type: 'dict', description: 'Returned as it is, to say what was checked.', default: {} },
    provided_arguments: { type: 'dict', description: 'Values to check instead of the variables.', default: {} },
  },
  plan({ argument_spec: spec, provided_arguments: provided, validate_args_context }, { scope }) {
    const errors = faults(spec, (name) => own(provided, name) ?? scope.get(name), '');
    if (errors.length === 0) return { result: { msg: 'The arguments are valid', validate_args_context } };
    const msg = `Invalid arguments:\n${errors.join('\n')}`;
    return { result: { failed: true, argument_errors: errors, argument_spec_data: spec, validate_args_context, msg } };
  },
});

/** As in Ansible, all that are missing make one fault, and null will do for the type `raw`. */
function faults(spec: Dict, read: (name: string) => Value | undefined, prefix: string): string[] {
  const missing: string[] = [];
  const wrong = Object.entries(spec).flatMap(([name, entry]) => {
    const option = isDict(entry) ? entry : {};
    const value = read(name);
    if (value !== undefined && value !== null) return faultsOf(prefix + name, option, option.type, value);
    const suffices = value === null && option.type === 'raw';
    if (asBoolean(option.required ?? false) && !suffices) missing.push(`"${prefix}${name}"`);
    return [];
  });
  if (missing.length === 0) return wrong;
  return [`${missing.join(', ')} ${missing.length === 1 ? 'is' : 'are'} required`, ...wrong];
}

function faultsOf(name: string, option: Dict, typeName: Value | undefined, given: Value): string[] {
  const type = own(TYPES, String(typeName ?? 'str')) ?? 'raw';
  let value: Value;
  try {
    value = convertArgument('the role', name, { type, description: '' }, given);
  } catch (error) {
    if (error instanceof ArgumentError) return [error.message];
    throw error;
  }
  if (type === 'list' && Array.isArray(value)) {
    return value.flatMap((item, index) => faultsOf(`${name}[${index}]`, option, option.elements ?? 'raw', item));
  }
  const { choices, options } = option;
  if (Array.isArray(choices) && !choices.some((choice) => [String(value), String(given)].includes(String(choice)))) {
    return [`"${name}" must be one of ${choices.join(', ')}, not ${JSON.stringify(value)}`];
  }
  if (!isDict(value) || !isDict(options)) return [];
  const dict = value;
  const unknown = Object.keys(dict).filter((key) => !Object.hasOwn(options, key));
  return [
    ...unknown.map((key) => `"${name}" has no option "${key}"`),
    ...faults(options, (key) => own(dict, key), `${name}.`),
  ];
}
