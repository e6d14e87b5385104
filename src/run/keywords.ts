import { inputError } from '../document/diagnostic.js';
import { OMIT, type Value } from '../document/value.js';
import { ArgumentError, convertArgument } from '../modules/arguments.js';
import type { Expected } from '../playbook/fields.js';
import type { OptionName, Settings } from '../playbook/model.js';
import { OPTIONS } from '../playbook/settings.js';
import type { Scope } from '../template/template.js';
import type { Definition } from '../vars/layer.js';
import { resolveRaw } from '../vars/resolve.js';

// Keywords may be templates, so most get their value only once there is a host.

export function keywordValue(
  name: string,
  definition: Definition | undefined,
  expected: Expected,
  scope: Scope,
): Value | undefined {
  if (!definition) return undefined;
  const value = resolveRaw(definition.raw, scope);
  if (value === OMIT || value === null) return undefined;
  try {
    return convertArgument('this step', name, { ...expected, description: '' }, value);
  } catch (error) {
    throw error instanceof ArgumentError ? inputError(error.message, definition.at, error.fix) : error;
  }
}

export function numberKeyword(name: string, definition: Definition | undefined, scope: Scope): number | undefined {
  const value = keywordValue(name, definition, { type: 'float' }, scope) as number | undefined;
  if (value !== undefined && value < 0) throw inputError(`"${name}" cannot be negative`, definition?.at);
  return value;
}

export function flagOption(settings: Settings, name: OptionName, scope: Scope): boolean | undefined {
  return keywordValue(name, settings.options[name], OPTIONS[name], scope) as boolean | undefined;
}

export function textOption(settings: Settings, name: OptionName, scope: Scope): string | undefined {
  return keywordValue(name, settings.options[name], OPTIONS[name], scope)?.toString();
}
