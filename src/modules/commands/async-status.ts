import { sh } from '../../transport/script.js';
import { defineModule, succeeded } from '../module.js';
import { foundJobFolder, jobStatus, statusScript } from './job.js';

export const asyncStatus = defineModule({
  name: 'async_status',
  description:
    'Looks at a job that a task began with `async` and `poll: 0`. Once `finished` is true, its result is that of the job.',
  example: 'async_status: { jid: "{{ pull.ansible_job_id }}" }',
  args: {
    jid: { type: 'str', required: true, description: 'The `ansible_job_id` that the task returned.' },
    mode: {
      type: 'str',
      default: 'status',
      choices: ['status', 'cleanup'],
      description: "`cleanup` deletes the job's record and output from the host.",
    },
  },
  volatile: true,
  async plan({ jid, mode }, context) {
    const folder = foundJobFolder(context, jid);
    const status = jobStatus(jid, await context.probe(statusScript(folder)));
    if (mode === 'status' || status.results_file === undefined) return { result: status };
    return {
      result: { changed: false, ansible_job_id: jid, erased: status.results_file },
      apply: async (host) => void succeeded(await host.run(sh`rm -rf ${folder}`), `delete job ${jid}`),
    };
  },
});
