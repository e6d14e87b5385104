import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { folderWith } from './measure.js';

/** Five kinds of task in turn. Every other command has `creates`; the rest run each time and change nothing. */
function taskAt(index: number): object {
  const round = Math.floor(index / 5);
  const dir = `{{ base }}/d${round}`;
  const command =
    round % 2 === 0
      ? { command: { cmd: `touch ${dir}/done`, creates: `${dir}/done` } }
      : { command: `cat ${dir}/app.conf`, changed_when: false };
  const kinds = [
    { file: { path: dir, state: 'directory', mode: '0755' } },
    { copy: { src: 'static.txt', dest: `${dir}/static.txt`, mode: '0644' } },
    { template: { src: 'app.conf', dest: `${dir}/app.conf`, mode: '0640' } },
    {
      lineinfile: {
        path: `${dir}/lines`,
        regexp: '^port=',
        line: 'port={{ listen_port }}',
        create: true,
        mode: '0644',
      },
    },
    command,
  ];
  return { name: `task ${index}`, ...kinds[index % 5] };
}

/** The standard playbook, which reads the same in Ansible, in Jinja and in Handlebars. */
export function workload(hostVars: readonly object[], tasks: number = 30) {
  const out = folderWith();
  const hosts = Object.fromEntries(hostVars.map((vars, index) => [`h${index + 1}`, vars]));
  const vars = {
    base: `${out}/{{ inventory_hostname }}`,
    listen_port: 8080,
    ansible_python_interpreter: '/usr/bin/python3',
  };
  const steps = Array.from({ length: tasks }, (_, index) => `    - ${JSON.stringify(taskAt(index))}\n`);
  const cwd = folderWith({
    'inventory.yaml': JSON.stringify({ all: { hosts, vars } }, null, 1),
    'play.yaml': `- hosts: all\n  gather_facts: false\n  tasks:\n${steps.join('')}`,
    'files/static.txt': 'some static text\n'.repeat(50),
    'templates/app.conf': 'name = {{ inventory_hostname }}\nport = {{ listen_port }}\n',
  });
  return {
    cwd,
    out,
    args: ['play.yaml', '-i', 'inventory.yaml', '-f', String(Math.min(hostVars.length, 50))],
    wipe(): void {
      for (const host of Object.keys(hosts)) {
        rmSync(join(out, host), { recursive: true, force: true });
        mkdirSync(join(out, host));
      }
    },
    /** One hash of every name, mode and content that a run has left. */
    fingerprint(): string {
      const hash = createHash('sha256');
      for (const name of readdirSync(out, { recursive: true, encoding: 'utf8' }).sort()) {
        const stats = statSync(join(out, name));
        hash.update(`${name} ${stats.mode}\n`).update(stats.isFile() ? readFileSync(join(out, name)) : '');
      }
      return hash.digest('hex');
    },
  };
}
