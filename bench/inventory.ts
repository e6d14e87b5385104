// How long `tsplay inventory --list` takes and how much memory it needs, beside ansible-inventory, and what the
// resolver costs per task. `--no-peer` leaves Ansible out.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readInputs } from '../src/inventory/inputs.js';
import { valueLayer } from '../src/vars/resolve.js';
import { Resolver } from '../src/vars/resolver.js';
import { ansibleBin } from '../test/support/ansible.js';
import { folderWith, measure, median, peak, repeat, type Sample, spread, TSPLAY, table } from './measure.js';

const GROUPS = 100;
const TARGET = { hosts: 10_000, seconds: 2, megabytes: 300 };

const folder = folderWith({ 'group_vars/all.yaml': 'label: "{{ zone }}-{{ rack }}"\nservers: [a, b]\n' });
const range = (count: number): number[] => Array.from({ length: count }, (_, index) => index);

/** Each host has three variables of its own, one from its group and two from group_vars/all. */
function writeInventory(format: 'ini' | 'yaml', hosts: number): string {
  const groups = range(GROUPS).map((group) => {
    const members = range(hosts / GROUPS).map((index) => {
      const vars = Object.entries({
        ansible_host: `192.0.2.${index % 256}`,
        ansible_port: 2000 + index,
        rack: `r${index}`,
      });
      const name = `host-${group}-${index}`;
      return format === 'ini'
        ? `${name} ${vars.map(([key, value]) => `${key}=${value}`).join(' ')}\n`
        : `    ${name}:\n${vars.map(([key, value]) => `      ${key}: ${value}\n`).join('')}`;
    });
    return format === 'ini'
      ? `[g${group}]\n${members.join('')}[g${group}:vars]\nzone=z${group}\n`
      : `g${group}:\n  vars:\n    zone: z${group}\n  hosts:\n${members.join('')}`;
  });
  const file = join(folder, `${hosts}.${format}`);
  writeFileSync(file, groups.join(''));
  return file;
}

/** A run counts only if it listed every host. */
function list(program: readonly string[], file: string, hosts: number, times: number): Promise<Sample[]> {
  return repeat(times, async () => {
    const sample = await measure([...program, '-i', file, '--list'], { env: { LC_ALL: 'C.UTF-8' } });
    const listed = Object.keys(JSON.parse(sample.output.slice(sample.output.indexOf('{')))._meta.hostvars).length;
    if (listed !== hosts) throw new Error(`${program.join(' ')} listed ${listed} of ${hosts} hosts`);
    return { ...sample, output: '' };
  });
}

/** What a task asks of the resolver on each host: a new scope, a few lookups, one template. */
async function microsecondsPerTask(): Promise<number> {
  const resolver = new Resolver(await readInputs({ inventory: [writeInventory('ini', 1000)] }));
  const defaults = range(20).map((role) => valueLayer('defaults', { [`setting${role}`]: role }));
  const surroundings = { defaults, vars: [], params: [], locals: () => undefined, searchPath: [] };
  const tasks = 1000;
  const hosts = resolver.inventory.hosts();
  const start = performance.now();
  for (const _ of range(tasks)) {
    for (const host of hosts) {
      const scope = resolver.scope(host, surroundings);
      for (const name of ['ansible_host', 'setting0', 'groups', 'label']) {
        if (scope.get(name) === undefined) throw new Error(`${name} is undefined`);
      }
    }
  }
  return ((performance.now() - start) * 1000) / (tasks * hosts.length);
}

const rows: (string | number)[][] = [];
for (const format of ['ini', 'yaml'] as const) {
  for (const hosts of [1000, 10_000, 100_000]) {
    const file = writeInventory(format, hosts);
    const ours = await list([...TSPLAY, 'inventory'], file, hosts, hosts > TARGET.hosts ? 1 : 3);
    const withPeer = hosts <= TARGET.hosts && !process.argv.includes('--no-peer');
    const theirs = withPeer ? await list([ansibleBin('ansible-inventory')], file, hosts, 1) : undefined;
    const met = median(ours) < TARGET.seconds && peak(ours) < TARGET.megabytes;
    const cpu = median(ours, 'cpuSeconds').toFixed(2);
    const peer = theirs ? [spread(theirs), peak(theirs)] : ['not run', ''];
    rows.push([
      format,
      hosts,
      spread(ours),
      cpu,
      peak(ours),
      ...peer,
      hosts !== TARGET.hosts ? '' : met ? 'met' : 'MISSED',
    ]);
  }
}
table(['format', 'hosts', 'tsplay s', 'CPU s', 'MB', 'ansible-inventory s', 'MB', 'under 2 s and 300 MB'], rows);
const cost = await microsecondsPerTask();
console.log(`\nResolver: ${cost.toFixed(1)} µs per host and task (a scope, three lookups and a template)`);
