// Clusters that someone else set up: the lab's recordings, with the answers that their own files would give.
import { createHash } from 'node:crypto';
import { criKeys } from '../../../src/cluster/containerd/keys.js';
import { withValue } from '../../../src/cluster/containerd/toml.js';
import { merged } from '../../../src/cluster/plan/merge.js';
import type { Dict } from '../../../src/document/value.js';
import { fromToml, toTomlDocument } from '../../../src/template/filters/toml.js';
import { hostAddress } from '../../support/sshd.js';
import { edited, recorded } from '../situation.js';

export const CONFIG = '/etc/containerd/config.toml';
export const CRI = 'plugins."io.containerd.grpc.v1.cri"';

/** As `contents` prints them. */
export const listed = (files: Record<string, string>): string =>
  Object.entries(files)
    .map(([path, text]) => `${path}\t${Buffer.from(text).toString('base64')}\n`)
    .join('');

export const stamps = (files: Record<string, string>, mode = (_path: string) => '644'): string =>
  Object.entries(files)
    .map(
      ([path, text]) =>
        `${mode(path)} ${createHash('sha1').update(text).digest('hex')} ${path}\t${text.split('\n')[0]?.slice(0, 19)}\n`,
    )
    .join('');

const PLAIN = `version = 2
[${CRI}]
sandbox_image = "registry.lab.test:5000/pause:3.10.1"
[${CRI}.containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = { SystemdCgroup = true }
`;

export const USES_CERTS_DIR = `[${CRI}.registry]\nconfig_path = "/etc/containerd/certs.d"\n`;

export interface Machine {
  /** Added to a plain config.toml, at its top and at its end. */
  top?: string;
  config?: string;
  /** certs.d, and the files that it names. */
  files?: Record<string, string>;
  kubelet?: string[];
  environment?: string[];
  etcHosts?: string;
  /** Laid over all the above. */
  answers?: Parameters<typeof edited>[1];
}

const only = (files: Record<string, string>, test: (path: string, text: string) => boolean) =>
  Object.fromEntries(Object.entries(files).filter(([path, text]) => test(path, text)));

/** The recording of a node that runs containerd 1.6 with these files. It is known by its name, not by a certificate. */
export function machine({
  top = '',
  config = '',
  files = {},
  kubelet = [],
  environment = [],
  etcHosts = '',
  answers,
}: Machine = {}) {
  const base = recorded('hand-made').answers;
  const text = `${top}\n${PLAIN}${config}`;
  const defaults = withValue(fromToml(base.dump.out) as Dict, [...criKeys(2).registry, 'config_path'], '');
  const dump = toTomlDocument(merged(defaults, fromToml(text) as Dict));
  const hostsFiles = only(files, (path) => path.endsWith('/hosts.toml'));
  return edited('hand-made', {
    kubeletCert: '',
    kubeletConfig: { rc: 1, out: '', err: '' },
    kubeletFlags: `${base.kubeletFlags.out}${kubelet.map((flag) => `${flag}\n`).join('')}`,
    unit: `${base.unit.out}FragmentPath=/lib/systemd/system/containerd.service\n`,
    dump: dump.replace(/^ *(password|auth|identitytoken) =.*\n/gm, ''),
    stamps: stamps({ [CONFIG]: text, ...hostsFiles }),
    configs: listed({ [CONFIG]: text }),
    edited: '',
    hostsFiles: listed(hostsFiles),
    looseFiles: Object.keys(only(files, (path) => /certs\.d\/.*\.(crt|cert|key)$/.test(path))).join('\n'),
    certificates: listed(only(files, (_, each) => each.includes('BEGIN CERTIFICATE'))),
    environment: environment.join('\n'),
    settingFiles: listed(only(files, (_, each) => each.includes('PRIVATE KEY'))),
    service: '',
    etcHosts: `127.0.0.1 localhost\n::1 ip6-localhost ip6-loopback\nff02::1 ip6-allnodes\n${etcHosts}`,
    ...answers,
  });
}

export interface Listed {
  name?: string;
  address?: string;
  controlPlane?: boolean;
  ready?: boolean;
  version?: string;
  runtime?: string;
  labels?: Record<string, string>;
  taints?: { key: string; value?: string; effect: string }[];
}

export const OFF_LIMITS = { key: 'node-role.kubernetes.io/control-plane', effect: 'NoSchedule' };

/** The recording of a cluster of these nodes. They are node1 and so on, on loopback, and the first is the control plane. */
export function cluster(nodes: readonly Listed[], answers: Machine['answers'] = {}, base = 'one-node') {
  const rows = nodes.map((node, index) => {
    const {
      name = `node${index + 1}`,
      address = hostAddress(index + 1),
      controlPlane = index === 0,
      ready = true,
    } = node;
    const { version = 'v1.34.3', runtime = 'containerd://1.6.20', taints = controlPlane ? [OFF_LIMITS] : [] } = node;
    const labels = { 'kubernetes.io/hostname': name, ...(controlPlane && { [OFF_LIMITS.key]: '' }), ...node.labels };
    return [
      name,
      address,
      ready ? 'True' : 'False',
      version,
      runtime,
      JSON.stringify(labels),
      JSON.stringify(taints),
      '',
      '',
    ].join('\t');
  });
  return edited(base, { nodes: ['List', ...rows, 'end'].join('\n'), hosts: '', ...answers });
}
