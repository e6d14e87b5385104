// tsplay leaves a host's firewall to its owner, and names what a new node needs of it.
import { overlap } from '../addresses.js';
import { hasExternalEtcd } from '../observe/cluster.js';
import type { Firewall } from '../observe/firewall.js';
import type { Situation } from './model.js';
import { subnetsOf } from './proxy.js';

type Port = { readonly port: number; readonly protocol: 'tcp' | 'udp'; readonly use: string };

const tcp = (port: number, use: string): Port => ({ port, protocol: 'tcp', use });

function hasKnownNetwork({ declared: { settings }, cluster, distribution }: Situation): boolean {
  return cluster && distribution.steps === 'kubeadm' ? cluster.podNetwork !== '' : settings.pod_network === 'builtin';
}

/** The ports at which other nodes must reach this one. */
export function portsOf(situation: Situation): Port[] {
  const { declared, cluster, distribution } = situation;
  const isStacked = cluster ? !hasExternalEtcd(cluster) : !declared.settings.etcd_external;
  const network: Port[] = [
    { port: 8472, protocol: 'udp', use: 'the pod network' },
    ...(distribution.name === 'k8e' ? [tcp(4240, "Cilium's health checks")] : []),
  ];
  return [
    ...(declared.isControlPlane ? [tcp(cluster?.apiPort ?? 6443, 'the API server')] : []),
    ...(declared.isControlPlane && isStacked ? [tcp(2379, "etcd's clients"), tcp(2380, "etcd's members")] : []),
    tcp(10250, 'the kubelet'),
    ...(hasKnownNetwork(situation) ? network : []),
  ];
}

export function firewallWarnings(situation: Situation, firewalls: readonly Firewall[]): string[] {
  const { declared, host, membership } = situation;
  if (declared.settings.preflight_skip.includes('firewall')) return [];
  return firewalls.flatMap(({ name, open }) => {
    const closed = portsOf(situation).filter(
      ({ port, protocol }) =>
        !open.some((range) => range.protocol === protocol && range.from <= port && port <= range.to),
    );
    if (closed.length === 0) return [];
    const network = host.machine.networks.find(
      (each) => membership.address && overlap(each, `${membership.address}/32`),
    );
    const { pods } = subnetsOf(situation);
    const commands = name === 'ufw' ? ufwCommands(closed, pods, network) : firewalldCommands(closed, pods);
    return [
      [
        `${name} is on, and no rule names ${closed.map(({ port, protocol, use }) => `${port}/${protocol} (${use})`).join(', ')}.`,
        'tsplay does not change a firewall. Unless other rules let the nodes and pods in, run on the host:',
        ...commands.map((command) => `  ${command}`),
        ...(hasKnownNetwork(situation) ? [] : ['Your pod network needs its own ports too.']),
      ].join('\n'),
    ];
  });
}

function ufwCommands(ports: readonly Port[], pods: readonly string[], from: string = 'any'): string[] {
  return [
    ...ports.map(({ port, protocol }) => `ufw allow proto ${protocol} from ${from} to any port ${port}`),
    ...pods.flatMap((subnet) => [`ufw allow from ${subnet}`, `ufw route allow from ${subnet}`]),
  ];
}

function firewalldCommands(ports: readonly Port[], pods: readonly string[]): string[] {
  return [
    `firewall-cmd --permanent ${ports.map(({ port, protocol }) => `--add-port=${port}/${protocol}`).join(' ')}`,
    `firewall-cmd --permanent --zone=trusted ${pods.map((subnet) => `--add-source=${subnet}`).join(' ')}`,
    'firewall-cmd --reload',
  ];
}
