// Runs every case through the real ansible-core, in one play, and writes recorded.json.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ansibleBin } from '../../support/ansible.js';
import { conditions, files, folder, type Recorded, recordFile, values } from './cases.js';

const work = mkdtempSync(join(tmpdir(), 'tsplay-record-'));
const indexes = (list: readonly unknown[]) => [...list.keys()];
const tolerant = { ignore_errors: true };
const play = {
  hosts: 'localhost',
  gather_facts: false,
  vars_files: ['variables.yaml'],
  vars: Object.fromEntries(values.map((source, index) => [`case_${index}`, source])),
  tasks: [
    {
      ...tolerant,
      debug: { msg: "{{ query('vars', 'case_' ~ item) }}" },
      loop: indexes(values),
      register: 'of_values',
    },
    ...conditions.map((when, index) => ({ ...tolerant, debug: { msg: 'ran' }, when, register: `condition_${index}` })),
    {
      ...tolerant,
      template: { src: '{{ item }}.j2', dest: `${work}/{{ item }}.out` },
      loop: indexes(files),
      register: 'of_files',
    },
    {
      copy: { dest: `${work}/results.json`, content: '{{ results | to_json }}' },
      vars: {
        results: {
          ansible: '{{ ansible_version.full }}',
          failed: "{{ of_values.results | map(attribute='failed') }}",
          json: "{{ of_values.results | map(attribute='msg') | map('first') | map('to_json') }}",
          conditions: indexes(conditions).map((index) => `{{ condition_${index} }}`),
          files: '{{ of_files.results }}',
        },
      },
    },
  ],
};

try {
  cpSync(folder, work, { recursive: true });
  for (const [index, { text }] of files.entries()) writeFileSync(join(work, `${index}.j2`), text);
  writeFileSync(join(work, 'play.json'), JSON.stringify([play]));
  const env = { ...process.env, LC_ALL: 'C.UTF-8', ANSIBLE_PIPELINING: '1', ANSIBLE_HOME: work };
  execFileSync(ansibleBin('ansible-playbook'), ['play.json'], {
    cwd: work,
    env,
    stdio: ['ignore', 'pipe', 'pipe'],
    maxBuffer: 2 ** 28,
  });
  const results = JSON.parse(readFileSync(join(work, 'results.json'), 'utf8'));
  const output = (index: number) => JSON.stringify(readFileSync(join(work, `${index}.out`), 'utf8'));
  const recorded: Recorded = {
    version: 1,
    ansible: results.ansible,
    values: Object.fromEntries(values.map((source, i) => [source, results.failed[i] ? null : results.json[i]])),
    conditions: Object.fromEntries(
      conditions.map((source, i) => [
        source,
        results.conditions[i].failed ? null : String(!results.conditions[i].skipped),
      ]),
    ),
    files: Object.fromEntries(files.map(({ name }, i) => [name, results.files[i].failed ? null : output(i)])),
  };
  writeFileSync(recordFile, `${JSON.stringify(recorded, null, 2)}\n`);
  console.log(
    `Recorded ${values.length + conditions.length + files.length} cases from ansible-core ${recorded.ansible}.`,
  );
} finally {
  rmSync(work, { recursive: true });
}
