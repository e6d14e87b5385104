import { defineModule } from '../module.js';

/** The scheduler carries these out, since they steer it. This module only checks the word. */
export const meta = defineModule({
  name: 'meta',
  description:
    'Steers the run: runs the notified handlers now, ends a play early, logs in afresh, or reads the inventory again.',
  example: '- meta: flush_handlers',
  control: true,
  freeForm: 'action',
  args: {
    action: {
      type: 'str',
      description: 'What to do.',
      required: true,
      choices: [
        'flush_handlers',
        'end_host',
        'end_role',
        'end_batch',
        'end_play',
        'clear_facts',
        'clear_host_errors',
        'reset_connection',
        'refresh_inventory',
        'noop',
      ],
    },
  },
  steersPlay: true,
  plan: ({ action }) => ({ result: { msg: action } }),
});
