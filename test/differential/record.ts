// Records what ansible-core does with each new or changed case: `npm run record:modules -- [--all] [SUITE...]`.
import { execFileSync, spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { ansibleBin } from '../support/ansible.js';
import { batches, here, type Recording, readCases, readRecording, SUITES } from './cases.js';
import { type Engine, observe } from './observe.js';

const program = ansibleBin('ansible-playbook');
const env = {
  ...process.env,
  LC_ALL: 'C.UTF-8',
  PYTHONDONTWRITEBYTECODE: '1',
  ANSIBLE_CALLBACK_PLUGINS: here('callback'),
  ANSIBLE_STDOUT_CALLBACK: 'trace',
  ANSIBLE_PIPELINING: '1',
};

const ansible: Engine = async (args, cwd) => {
  const python = JSON.stringify({ ansible_python_interpreter: '{{ ansible_playbook_python }}' });
  const { status, stdout, stderr } = spawnSync(program, [...args, '-e', python], {
    cwd,
    env,
    encoding: 'utf8',
    maxBuffer: 1 << 28,
  });
  return { code: status, stdout, stderr };
};

const version =
  /core ([\d.]+)/.exec(execFileSync(program, ['--version'], { env, stdio: 'pipe' }).toString())?.[1] ?? 'unknown';
const named = process.argv.slice(2).filter((word) => word !== '--all');

for (const suite of named.length > 0 ? named : SUITES) {
  const cases = readCases(suite);
  const known = (!process.argv.includes('--all') && readRecording(suite)?.cases) || {};
  const stale = cases.filter(({ name, hash }) => known[name]?.hash !== hash);
  for (const batch of batches(stale)) {
    const observed = await observe(batch, ansible);
    batch.forEach(({ name, hash }, index) => {
      known[name] = { hash, runs: observed[index] ?? [] };
    });
  }
  const recording: Recording = { version: 1, ansible: version, cases: {} };
  for (const { name } of cases) if (known[name]) recording.cases[name] = known[name];
  writeFileSync(here(`recorded/${suite}.json`), `${JSON.stringify(recording, undefined, 1)}\n`);
  console.log(`${suite}: recorded ${stale.length} of ${cases.length} cases`);
}
