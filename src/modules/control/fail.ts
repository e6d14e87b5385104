import { defineModule } from '../module.js';

export const fail = defineModule({
  name: 'fail',
  description: 'Fails the host with a message.',
  example: '- fail: { msg: This host has no data disk. }\n  when: data_disk is undefined',
  control: true,
  args: { msg: { type: 'raw', description: 'Why.', default: 'Failed as requested from task' } },
  plan: ({ msg }) => ({ result: { failed: true, msg } }),
});
