import { defineModule } from '../module.js';

export const warn = defineModule({
  name: 'warn',
  description: 'Prints a warning, and goes on.',
  example: '- warn: { msg: This member will be down for a moment. }',
  control: true,
  args: { msg: { type: 'str', description: 'What to say.', required: true } },
  plan({ msg }, context) {
    context.warn(msg);
    return { result: { msg } };
  },
});
