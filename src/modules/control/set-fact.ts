import { valueLayer } from '../../vars/resolve.js';
import { defineModule, TaskFailure } from '../module.js';

export const setFact = defineModule({
  name: 'set_fact',
  description: 'Sets variables of the host for the rest of the run. Every other argument is a variable.',
  example: '- set_fact: { node_name: "{{ inventory_hostname }}" }',
  control: true,
  open: true,
  args: { cacheable: { type: 'bool', description: 'Also put them in `ansible_facts`.', default: false } },
  setsVariables: 'arguments',
  plan(args, { controller, dialect }) {
    const names = Object.keys(controller.extraArgs);
    if (names.length === 0) throw new TaskFailure('set_fact needs at least one variable to set');
    const invalid = names.find((name) => !/^[A-Za-z_]\w*$/.test(name));
    if (invalid !== undefined) {
      throw new TaskFailure(`"${invalid}" is not a valid variable name. Use letters, digits and underscores.`);
    }
    const unreadable = names.find((name) => dialect === 'jinja' && /^(?:[Tt]rue|[Ff]alse|[Nn]one|not)$/.test(name));
    if (unreadable) throw new TaskFailure(`"${unreadable}" is a word of Jinja, so no template could read the variable`);
    controller.setVars('set_fact', valueLayer('set_fact', controller.extraArgs));
    if (args.cacheable) controller.setFacts(controller.extraArgs);
    return { result: { ansible_facts: controller.extraArgs } };
  },
});
