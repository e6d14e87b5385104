import { dirname } from 'node:path';
import { ansibleBin } from '../support/ansible.js';
import { startTsplay, workspace } from '../support/cli.js';
import { jsonEvents, localHosts } from '../support/play.js';

export function pythonModule(body: string, spec = 'dict()'): string {
  return `#!/usr/bin/python\nfrom ansible.module_utils.basic import AnsibleModule\nmodule = AnsibleModule(${spec})\n${body}\n`;
}

export function filterPlugin(filters: string): string {
  return `class FilterModule:\n    def filters(self):\n        return ${filters}\n`;
}

/** The files of the collection acme.tools, beside the playbook. */
export function collection(files: Record<string, string>, root = 'collections'): Record<string, string> {
  const entries = Object.entries(files).map(([path, text]) => [`${root}/ansible_collections/acme/tools/${path}`, text]);
  return Object.fromEntries(entries);
}

/** A folder of Ansible content, run by the real program with the real Ansible at hand. */
export function content(playbook: string, files: Record<string, string> = {}, hosts = 1) {
  const cwd = workspace({
    'ansible.cfg': '',
    'inventory.ini': `${localHosts(hosts)}ansible_python_interpreter="{{ ansible_playbook_python }}"\n`,
    'play.yaml': playbook,
    ...files,
  });
  const start = (args: string[], env = {}) =>
    startTsplay(args, { cwd, env: { HOME: cwd, TSPLAY_ANSIBLE_BIN: dirname(ansibleBin('ansible-playbook')), ...env } });
  const command = (args: string[], env = {}) => start(args, env).done;
  async function run(flags: string[] = [], env = {}, name = 'play.yaml') {
    const ran = await command(['run', name, '--output', 'json', '-v', ...flags], env);
    return { ...ran, ...jsonEvents(ran.stdout), all: ran.stdout + ran.stderr };
  }
  return { cwd, start, command, run };
}

export const NO_ANSIBLE = { TSPLAY_ANSIBLE_BIN: '/nonexistent' };

/** Each message that a `debug` gave, as "host: message", in the order of the hosts. */
export async function messages(playbook: string, { files = {}, hosts = 1, env = {}, flags = [] } = {}) {
  const ran = await content(playbook, files, hosts).run(flags, { ...NO_ANSIBLE, ...env });
  const said = ran.tasks
    .filter(({ module, status }) => module === 'debug' && status !== 'skipped')
    .toSorted((a, b) => a.host.localeCompare(b.host))
    .map(({ host, result }) => `${host}: ${result?.msg}`);
  return { ...ran, said };
}

export const say = (text: string) => `{ debug: { msg: "${text}" } }`;
