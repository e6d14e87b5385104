import type { ChildProcess } from 'node:child_process';
import { existsSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { debian } from './build/debian.js';
import { kubernetes, VERSIONS } from './build/releases.js';
import { addressOf } from './guest.js';
import { freePort, kill, run, spawnSession, waitFor } from './process.js';

export const POD_SUBNET = '10.244.0.0/16';

const flags = (values: Record<string, string | number | boolean>): string[] =>
  Object.entries(values).map(([name, value]) => `--${name}=${value}`);

/**
 * The real etcd, API server, controller manager and scheduler, as plain processes on this machine's loopback.
 * Emulated, they take minutes to start and a whole processor to idle. node1 relays its port 6443 here.
 */
export class ControlPlane {
  private children: ChildProcess[] = [];

  constructor(
    /** Holds a copy of node1's /etc/kubernetes, and etcd's data. */
    readonly folder: string,
    readonly port: number,
  ) {}

  get exists(): boolean {
    return existsSync(this.folder);
  }

  async start(): Promise<void> {
    const programs = await kubernetes(VERSIONS.kubernetes);
    const [clients, peers] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
    this.spawn('etcd', join(await debian(), 'files/usr/bin'), {
      'data-dir': 'etcd',
      'listen-client-urls': clients,
      'advertise-client-urls': clients,
      'listen-peer-urls': peers,
      'initial-advertise-peer-urls': peers,
      'initial-cluster': `default=${peers}`,
    });
    this.spawn('kube-apiserver', programs, {
      'bind-address': '127.0.0.1',
      'secure-port': this.port,
      'advertise-address': addressOf('node1'),
      'endpoint-reconciler-type': 'none',
      // No node has such an address, so "kubectl logs" fails and never dials the guests' subnet from this machine.
      'kubelet-preferred-address-types': 'ExternalDNS',
      'etcd-servers': clients,
      'authorization-mode': 'Node,RBAC',
      'enable-admission-plugins': 'NodeRestriction',
      'enable-bootstrap-token-auth': true,
      'allow-privileged': true,
      'client-ca-file': 'pki/ca.crt',
      'tls-cert-file': 'pki/apiserver.crt',
      'tls-private-key-file': 'pki/apiserver.key',
      'service-account-issuer': 'https://kubernetes.default.svc.cluster.local',
      'service-account-key-file': 'pki/sa.pub',
      'service-account-signing-key-file': 'pki/sa.key',
      'service-cluster-ip-range': '10.96.0.0/12',
    });
    const ready = [join(programs, 'kubectl'), `--kubeconfig=${this.kubeconfig('super-admin')}`, 'get', '--raw=/readyz'];
    await waitFor(`the API server (see ${this.folder})`, () => run(ready), { every: 0.5 });

    const client = { 'secure-port': 0, 'leader-elect': false };
    this.spawn('kube-scheduler', programs, { ...client, kubeconfig: this.kubeconfig('scheduler') });
    this.spawn('kube-controller-manager', programs, {
      ...client,
      kubeconfig: this.kubeconfig('super-admin'),
      controllers: '*,bootstrapsigner,tokencleaner',
      'allocate-node-cidrs': true,
      'cluster-cidr': POD_SUBNET,
      'cluster-signing-cert-file': 'pki/ca.crt',
      'cluster-signing-key-file': 'pki/ca.key',
      'root-ca-file': 'pki/ca.crt',
      'service-account-private-key-file': 'pki/sa.key',
      'node-monitor-grace-period': '3m',
      'flex-volume-plugin-dir': 'plugins',
    });
  }

  async stop(): Promise<void> {
    await Promise.all(this.children.splice(0).map(kill));
  }

  /** One of kubeadm's kubeconfigs, pointed at the loopback. */
  kubeconfig(user: string): string {
    const file = join(this.folder, `${user}.loopback.conf`);
    const text = readFileSync(join(this.folder, `${user}.conf`), 'utf8');
    const local = text.replace(/server: .*/, `server: https://127.0.0.1:${this.port}`);
    // Left alone if it is right, since a kubectl may be reading it.
    if (!existsSync(file) || readFileSync(file, 'utf8') !== local) writeFileSync(file, local, { mode: 0o600 });
    return file;
  }

  private spawn(name: string, programs: string, values: Parameters<typeof flags>[0]): void {
    const log = openSync(join(this.folder, `${name}.log`), 'a');
    const argv = [join(programs, name), ...flags(values)];
    this.children.push(spawnSession(argv, { cwd: this.folder, stdio: ['ignore', log, log] }));
  }
}
