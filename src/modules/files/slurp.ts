import { defineModule, TaskFailure } from '../module.js';
import { EDIT_LIMIT } from './edit.js';
import { inspect } from './inspect.js';

export const slurp = defineModule({
  name: 'slurp',
  description: 'Reads a file of the host, and returns it as base64 in `content`.',
  example: 'slurp: { src: /etc/kubernetes/pki/ca.crt }',
  args: { src: { type: 'str', required: true, aliases: ['path'], description: 'The file on the host.' } },
  async plan({ src }, context) {
    const { path, stat, bytes } = await inspect(context, { path: src, follow: true, read: EDIT_LIMIT + 1 });
    if (!stat) throw new TaskFailure(`File not found: ${path}`);
    if (!bytes) throw new TaskFailure(`Source is a ${stat.kind} and must be a file: ${path}`);
    if (bytes.length > EDIT_LIMIT) throw new TaskFailure(`${path} is over 30 MB, the most that slurp reads. Use fetch`);
    return { result: { changed: false, content: bytes.toString('base64'), encoding: 'base64', source: path } };
  },
});
