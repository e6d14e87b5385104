import { evaluateConditions } from '../../template/compile.js';
import { defineModule, TaskFailure } from '../module.js';

export const assert = defineModule({
  name: 'assert',
  description: 'Fails unless every condition holds.',
  example: '- assert: { that: ["ansible_memtotal_mb >= 1700"], fail_msg: Too little memory. }',
  control: true,
  expressions: ['that'],
  oneOf: [['that']],
  args: {
    that: { type: 'raw', description: 'A condition, or a list of them.' },
    fail_msg: { type: 'raw', description: 'What to say if one is false.', aliases: ['msg'] },
    success_msg: { type: 'raw', description: 'What to say if all hold.', default: 'All assertions passed' },
    quiet: { type: 'bool', description: 'Accepted: a passing assertion is one line either way.', default: false },
  },
  plan(args, { scope, controller }) {
    // Conditions that came with a rendered mapping of arguments are data, which may be a host's.
    const rendered = controller.expressions.has('that') ? [] : [args.that].flat();
    if (rendered.some((test) => typeof test !== 'boolean')) {
      throw new TaskFailure('"that" came from a variable as text, which is never evaluated. Write it on the task.');
    }
    if (rendered.includes(false))
      return {
        result: { failed: true, assertion: false, evaluated_to: false, msg: args.fail_msg ?? 'Assertion failed' },
      };
    const broken = controller.expressions.get('that')?.find((test) => !evaluateConditions(test, scope));
    if (!broken) return { result: { msg: args.success_msg } };
    const msg = args.fail_msg ?? 'Assertion failed';
    return { result: { failed: true, assertion: broken.source, evaluated_to: false, msg } };
  },
});
