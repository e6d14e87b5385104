import { type Dict, isDict, type Value } from '../../document/value.js';
import { isBlank, listOf, mapping } from '../../inventory/foreign/forms.js';
import { type Given, OTHER_FORM, Untranslatable } from './rule.js';

const VARIABLE = 'containerd_additional_runtimes';

/** Kubespray writes "true" and "false" bare, and older releases need the quotes of TOML around any other text. */
function option(value: Value): Value {
  if (typeof value !== 'string') return value;
  return value === 'true' || value === 'false' ? value === 'true' : value.replace(/^(["'])(.*)\1$/s, '$2');
}

export function runtimesOf(given: Given): Dict | undefined {
  const entries = given.get(VARIABLE, listOf(mapping))?.map(({ name, type, options, ...rest }, index) => {
    if (typeof name !== 'string' || typeof type !== 'string' || !(isDict(options) || isBlank(options)))
      throw new Untranslatable(OTHER_FORM);
    // Such as base_runtime_spec, which names a file that only Kubespray writes.
    for (const [key, value] of Object.entries(rest))
      if (!isBlank(value)) given.left.set(`${VARIABLE}[${index}].${key}`, '');
    const set = Object.entries(isDict(options) ? options : {})
      .map(([key, value]) => [key, option(value)])
      .filter(([, value]) => !isBlank(value));
    return [name, { runtime_type: type, ...(set.length > 0 && { options: Object.fromEntries(set) }) }];
  });
  return entries && Object.fromEntries(entries);
}
