// What the scenarios about other tools' clusters share.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { parse, stringify } from 'yaml';
import type { Guest, GuestName, Lab } from './lab.js';
import { ADD_NODE, declare, hostState } from './nodes.js';
import { attempt } from './process.js';

type Vars = Record<string, unknown>;

export const ADOPTED = ['-i', 'adopted/inventory.yaml'];

/** Differs if a file is written, or if containerd, the kubelet or a container starts anew. */
export async function runningState(guest: Guest): Promise<string[]> {
  const processes = await guest.sh('systemctl show --property MainPID containerd kubelet; ctr -n k8s.io tasks list');
  return [...(await hostState(guest)), ...processes.split('\n').sort()];
}

/** Adopts node1's cluster, and checks that neither a check nor a run has anything to do. */
export async function adoptQuietly(lab: Lab): Promise<void> {
  const before = await runningState(lab.guest('node1'));
  declare(lab, []);
  const adopt = [...(await lab.command()), 'adopt', 'node1', 'adopted', '-i', 'inventory.yaml'];
  const { code, stdout, stderr } = await attempt(adopt, { cwd: lab.folder });
  expect(code, stdout + stderr).toBe(0);
  const check = await lab.tsplay([ADD_NODE, ...ADOPTED, '--check', '--fail-on-change']);
  expect.soft([check.code, check.changed], check.problems).toEqual([0, []]);
  await lab.apply([ADD_NODE, ...ADOPTED]);
  expect(await runningState(lab.guest('node1'))).toEqual(before);
}

/** The arguments for the adopted inventory with these workers added, each of which may have its login overridden. */
export function adding(lab: Lab, workers: Partial<Record<GuestName, Vars>>, vars: Vars = {}): string[] {
  declare(lab, []);
  const given = parse(readFileSync(join(lab.folder, 'inventory.yaml'), 'utf8')).all.vars;
  const { containerd_version, runc_version, cni_plugins_version, artifact_dir, kubernetes_api_timeout } = given;
  const logins = Object.entries(given).filter(([name]) => name.startsWith('ansible_'));
  const hosts = Object.entries(workers).map(([name, own]) => [
    name,
    {
      ...Object.fromEntries(logins),
      ansible_host: '127.0.0.1',
      ansible_port: lab.guests.find((guest) => guest.name === name)?.ports.ssh,
      ...{ containerd_version, runc_version, cni_plugins_version, ...own },
    },
  ]);
  const all = { vars: { artifact_dir, kubernetes_api_timeout, ...vars } };
  lab.file('adopted/more.yaml', stringify({ all, kube_node: { hosts: Object.fromEntries(hosts) } }));
  return [...ADOPTED, '-i', 'adopted/more.yaml'];
}

export function nodeField(lab: Lab, name: GuestName, path: string): Promise<string> {
  return lab.kubectl(['get', 'node', name, '--output', `jsonpath={${path}}`]);
}

export const READY = '.status.conditions[?(@.type=="Ready")].status';
