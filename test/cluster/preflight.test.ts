import { describe, expect, test, vi } from 'vitest';
import type { Host } from '../../src/cluster/observe/host.js';
import { readRoom } from '../../src/cluster/observe/machine.js';
import { notSkipped, roomRefusals } from '../../src/cluster/plan/refusals.js';
import type { Dict } from '../../src/document/value.js';
import {
  clusterOf,
  hostOf,
  onMachine,
  planFor,
  planFounder,
  planMember,
  planNewNode,
  RECORDED_AT,
  recorded,
  type Scene,
  withFiles,
} from './situation.js';

vi.setSystemTime(RECORDED_AT);

const blank = hostOf('blank');
const cluster = clusterOf('one-node');
const { read, between } = blank.machine.clock;
const newer = { ...cluster, version: '1.35.0' };

type Case = [Dict, Partial<Host['machine']>, Partial<Scene>];
const refusals = (...[vars, machine, more]: Case) => planNewNode(vars, onMachine(blank, machine), more).refusals;

describe('a new node', () => {
  test.each<Case>([
    [{}, {}, {}],
    [{ kubernetes_version: 'v1.34.1' }, { osFamily: 'RedHat', arch: 'arm64', addresses: null }, {}],
    [{ preflight_skip: ['os', 'version_skew'], kubernetes_version: '1.33.0' }, { osFamily: 'Suse' }, {}],
    [{}, { cgroupV2: false }, {}],
    [{}, { cgroupV2: false }, { cluster: { ...newer, kubelet: { failCgroupV1: false } } }],
    [{}, { clock: { read, between: [read - 100, read + 100] } }, {}],
  ])('passes (%#)', (...given) => {
    expect(refusals(...given)).toEqual([]);
  });

  test.each<[...Case, string]>([
    [{ kubernetes_version: '1.35.0' }, {}, {}, 'version skew'],
    [{}, { osFamily: 'Alpine', os: 'Alpine' }, {}, 'unsupported OS: Alpine'],
    [{}, { systemd: false }, {}, 'does not run systemd'],
    [{}, { arch: 's390x' }, {}, 'unsupported architecture'],
    [{}, { cgroupV2: false }, { cluster: newer }, 'cgroup v1, which Kubernetes 1.35.0 refuses'],
    [
      {},
      { clock: { read: between[0] - 100, between } },
      { cluster: { ...cluster, clockOffset: 0 } },
      'about 100 s behind node1',
    ],
    [{}, {}, { cluster: { ...cluster, clockOffset: -200 } }, 'ahead of node1'],
    [{}, {}, { identities: { node2: { name: 'node_2' } } }, 'cannot be the name of a node'],
    [{}, {}, { identities: { node2: { address: '192.0.2.99' } } }, "the host's addresses are"],
    [{}, { defaultAddress: '' }, { identities: { node2: { address: '' } } }, 'set node_ip'],
    [
      {},
      {},
      { hosts: { node2: blank, node3: blank }, identities: { node3: { name: 'Node2' } } },
      'duplicate name: node3',
    ],
    [{}, {}, { hosts: { node2: blank, other2: blank } }, 'duplicate address: other2'],
    [
      {},
      {},
      { controlPlane: ['node1', 'node2'], cluster: { ...cluster, configuration: {} } },
      'created without control_plane_endpoint',
    ],
  ])('is refused (%#)', (vars, machine, more, message) => {
    expect(refusals(vars, machine, more)).toEqual([expect.stringContaining(message)]);
  });

  test('is measured for ports, disk space and the way to the API server', () => {
    const room = readRoom(recorded('room'), ['/var/lib/containerd', '/var/lib/kubelet']);
    const measured = (plan: ReturnType<typeof planNewNode>, listening: number[], reaches = true) =>
      notSkipped(plan.situation, roomRefusals(plan.situation, { ...room, listening }, reaches));
    expect(measured(planNewNode(), [22, 6443])).toEqual([]);
    expect(measured(planNewNode({}, withFiles(blank, '/var/lib/tsplay/joining')), [10250])).toEqual([]);
    expect(measured(planNewNode({ preflight_skip: 'ports' }), [10250])).toEqual([]);
    expect(
      measured(planNewNode({ preflight_min_disk_mb: 1e7 }, blank, { controlPlane: ['node1', 'node2'] }), [6443], false),
    ).toEqual(
      ['listens on 6443', '/var/lib/containerd has', '/var/lib/kubelet has', 'cannot connect to 10.77.0.11:6443'].map(
        (part) => expect.stringContaining(part),
      ),
    );
  });

  test('looks for the API server where its hosts entries will point', () => {
    const named = { cluster: { ...cluster, endpoint: 'api.example.test:6443' } };
    expect(planNewNode({ hosts_entries: { 'api.example.test': '192.0.2.10' } }, blank, named).steps.api_server).toEqual(
      { host: '192.0.2.10', port: 6443 },
    );
  });
});

describe('a member', () => {
  test('is refused if it runs another runtime', () => {
    const other = clusterOf('two-nodes', { nodes: (out) => out.replaceAll('containerd://', 'cri-o://') });
    expect(planFor({ hosts: { node2: hostOf('worker') }, cluster: other }).refusals).toEqual([
      expect.stringContaining('only containerd'),
    ]);
  });

  test('is checked for skew and cgroups only by an upgrade', () => {
    const old = onMachine(hostOf('worker'), { cgroupV2: false });
    expect(planMember({ kubernetes_version: '1.35.0' }, old).refusals).toEqual([]);
    expect(planMember({ kubernetes_version: '1.35.0', prepare_upgrade: true }, old).refusals).toEqual([
      expect.stringContaining('the control plane goes first'),
      expect.stringContaining('cgroup v1'),
    ]);
  });
});

describe('a new cluster', () => {
  test('passes with an endpoint', () => {
    expect(
      planFounder({ control_plane_endpoint: '[2001:db8::1]:6443' }, { controlPlane: ['node2', 'node3'] }).refusals,
    ).toEqual([]);
  });

  test.each<[Dict, Partial<Scene>, string]>([
    [{ kubernetes_version: '' }, {}, 'kubernetes_version is not set'],
    [{ api_relay: false }, { controlPlane: ['node2', 'node3'] }, 'need control_plane_endpoint'],
    [{}, { controlPlane: ['node1'] }, 'widen --limit'],
    [{ pod_subnet: '2001:db8::/56' }, {}, 'IPv4 only'],
    [{ kube_network_plugin: 'calico' }, {}, 'does not install'],
    [{ kubernetes_distribution: 'k3s', etcd_external: true }, {}, 'runs its own etcd'],
    [
      { pod_network_manifest: 'package.json' },
      { cluster: { ...cluster, podNetwork: '10.244.0.0/16' } },
      'runs the built-in pod network',
    ],
  ])('is refused with %j (%#)', (vars, more, message) => {
    expect(planFounder(vars, more).refusals).toEqual([expect.stringContaining(message)]);
  });
});
