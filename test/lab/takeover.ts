// What the scenarios about other tools' clusters share.
import { mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { parse, stringify } from 'yaml';
import { apply, expectNoPlan } from './commands.js';
import type { Guest, GuestName, Lab } from './lab.js';
import { declare, hostState } from './nodes.js';
import { attempt } from './process.js';

type Vars = Record<string, unknown>;

export const ADOPTED = ['-i', 'adopted/inventory.yaml'];

/** Differs if a file is written, or if containerd, the kubelet or a container starts anew. */
export async function runningState(guest: Guest): Promise<string[]> {
  const processes = await guest.sh('systemctl show --property MainPID containerd kubelet; ctr -n k8s.io tasks list');
  return [...(await hostState(guest)), ...processes.split('\n').sort()];
}

/** An emulated API server is slow, which nothing on a host says. */
const PATIENTLY = ['-e', 'kubernetes_api_timeout=120'];

/** Adopts the cluster into `folder`, and checks that its first plan is empty. It runs where no inventory lies. */
async function adopt(lab: Lab, host: string, folder: string, flags: string[]): Promise<void> {
  const argv = [...(await lab.command()), 'adopt', host, join(lab.folder, folder), ...flags, ...PATIENTLY, '--diff'];
  const { code, stdout, stderr } = await attempt(argv, { cwd: mkdtempSync(join(lab.folder, 'empty-')) });
  console.log(stdout + stderr);
  expect(code).toBe(0);
  await expectNoPlan(lab, ['-i', `${folder}/inventory.yaml`, ...PATIENTLY]);
}

/** Adopts node1's cluster, and checks that apply then leaves it as it is. */
export async function adoptQuietly(lab: Lab): Promise<void> {
  const before = await runningState(lab.guest('node1'));
  declare(lab, []);
  await adopt(lab, 'node1', 'adopted', ['-i', join(lab.folder, 'inventory.yaml')]);
  expect((await apply(lab, [...ADOPTED, ...PATIENTLY])).changed).toEqual([]);
  expect(await runningState(lab.guest('node1'))).toEqual(before);
}

/** With no inventory: ssh_config names node1, and the others are reached through it at the addresses that the cluster has. */
export async function adoptThroughNode1(lab: Lab, folder: string): Promise<void> {
  // All guests have one host key.
  const keys = readFileSync(join(lab.folder, 'known_hosts'), 'utf8').replace(/^\S+/gm, '*');
  const config = `Host gate
    HostName 127.0.0.1
    Port ${lab.guest('node1').ports.ssh}
  Host *
    User root
    IdentityFile ${lab.keyFile}
    UserKnownHostsFile ${lab.file('any_host', keys)}
    Ciphers chacha20-poly1305@openssh.com
    ConnectTimeout 120\n`;
  await adopt(lab, 'gate', folder, ['--jump', '--ssh-common-args', `-F ${lab.file('ssh_config', config)}`]);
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
