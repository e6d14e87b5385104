import { workspace } from '../support/cli.js';
import { localHosts } from '../support/play.js';

export const AWKWARD = `<img src=x onerror="document.title='run'"> & "it's" ]]> | \`a\` \\N`;

/** A playbook with one of each outcome, whose names and output would be markup or commands if they were not escaped. */
export function sampleProject(): string {
  const output = `::error::a\\n  ::warning::b\\n##[error]c\\033[2J\\r\\001</pre><script>document.title=1</script>\\n\`\`\`\\n`;
  const tasks = [
    { name: AWKWARD, copy: { content: 'new <b>\n', dest: '{{ dir }}/{{ inventory_hostname }}.conf' } },
    { name: 'Say', debug: { msg: '::error::said' } },
    { name: 'Allowed', command: 'false', ignore_errors: true },
    {
      name: 'Break',
      shell: `printf '${output}on {{ inventory_hostname }}' >&2; sleep 0.2; exit 3`,
      when: "inventory_hostname != 'h2'",
    },
  ];
  const role = { role: 'os', when: false, skip_reason: '{{ inventory_hostname }} is a member' };
  return workspace({
    'inventory.ini': localHosts(3),
    'play.yaml': `- hosts: all\n  gather_facts: false\n  roles: [${JSON.stringify(role)}]\n  tasks:\n${tasks.map((task) => `  - ${JSON.stringify(task)}\n`).join('')}`,
    'roles/os/tasks/main.yaml': Array.from(
      { length: 40 },
      (_, index) => `- { name: Step ${index + 1}, debug: }\n`,
    ).join(''),
    'h1.conf': 'old\n',
  });
}
