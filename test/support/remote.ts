import { setTimeout as sleep } from 'node:timers/promises';
import { project } from './play.js';

/** Like `project`, with hosts h1, h2 and so on reached through these connection variables. */
export function remoteProject(playbook: string, hostVars: object[], files = {}) {
  const hosts = Object.fromEntries(
    hostVars.map((vars, index) => [`h${index + 1}`, { ansible_connection: 'ssh', ...vars }]),
  );
  const perHost = Object.entries(hosts).map(([name, vars]) => [`host_vars/${name}.yaml`, JSON.stringify(vars)]);
  return project(playbook, { hosts: hostVars.length, files: { ...Object.fromEntries(perHost), ...files } });
}

/** Waits for something that another process does. The test's own timeout ends a wait that is in vain. */
export async function eventually(holds: () => unknown): Promise<void> {
  for (const deadline = Date.now() + 100_000; !(await holds()); await sleep(20)) {
    if (Date.now() > deadline) throw new Error(`this never came true: ${holds}`);
  }
}
