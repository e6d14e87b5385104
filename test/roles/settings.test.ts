import { describe, expect, test } from 'vitest';
import type { Dict } from '../../src/document/value.js';
import { lines, view } from './render.js';

describe('settings that a cluster took at creation', () => {
  const different = (given: Dict): string[] =>
    lines(
      view('cluster_settings', {
        cluster_configuration: {
          imageRepository: 'registry.k8s.io',
          certificateValidityPeriod: '8760h0m0s',
          networking: { podSubnet: '10.244.0.0/16', dnsDomain: 'cluster.local' },
          dns: {},
          etcd: { local: {} },
        },
        cluster_kubelet_configuration: {
          maxPods: 50,
          syncFrequency: '1m30s',
          evictionHard: { 'nodefs.available': '5%' },
        },
        ...given,
      }).render('cluster-differences.txt.j2'),
    );

  test('are not reported if Kubernetes only spells them another way, or leaves them out', () => {
    expect(
      different({
        pod_subnet: '10.244.0.0/16',
        kubeadm_cluster_configuration: { certificateValidityPeriod: '8760h', dns: { disabled: false } },
        kubeadm_kubelet_configuration: { maxPods: 50, syncFrequency: '90s', readOnlyPort: 0, tlsCipherSuites: [] },
      }),
    ).toEqual([]);
  });

  test.each<[Dict, string]>([
    [{ pod_subnet: '10.9.0.0/16' }, 'networking.podSubnet: declared "10.9.0.0/16", running "10.244.0.0/16"'],
    [{ control_plane_endpoint: 'api:6443' }, 'controlPlaneEndpoint: declared "api:6443", running without it'],
    [{ kubernetes_image_repository: 'mirror.test' }, 'imageRepository: declared "mirror.test"'],
    [{ kubeadm_kubelet_configuration: { maxPods: 200 } }, 'maxPods: declared 200, running 50'],
    [{ kubeadm_kubelet_configuration: { syncFrequency: '1m' } }, 'declared "1m", running "1m30s"'],
    [{ kubeadm_kubelet_configuration: { failSwapOn: false } }, 'failSwapOn: declared false, running without it'],
    [
      { kubeadm_kubelet_configuration: { evictionHard: { 'nodefs.available': '9%' } } },
      'evictionHard.nodefs.available',
    ],
    [{ etcd_external: true }, 'running on the control plane'],
  ])('are reported for %j', (given, message) => {
    expect(different(given)).toEqual([expect.stringContaining(message)]);
  });
});

describe('settings that a member took when it joined', () => {
  const different = (joined: { flags?: string; config?: string; patches?: Dict[] }, given: Dict): string[] => {
    const { flags = '', config = '', patches = [] } = joined;
    const stdout = JSON.stringify({ flags: btoa(flags), config: btoa(config), patches });
    const vars = { cluster_control_plane_hosts: ['node1'], prepare_upgrade: false, settings_joined: { stdout } };
    return lines(view('cluster_settings', { ...vars, ...given }).render('node-differences.txt.j2'));
  };

  test("compare kubelet_extra_args with the running kubelet's flags", () => {
    const flags = '/usr/local/bin/kubelet\n--max-pods=10\n--node-labels=a=b\n--max-pods=50\n';
    expect(different({ flags }, { kubelet_extra_args: { 'max-pods': 50, 'node-labels': 'a=b' } })).toEqual([]);
    expect(different({ flags }, { kubelet_extra_args: { 'max-pods': 60, v: 0 } })).toEqual([
      'kubelet_extra_args.max-pods: declared "60", running "50"',
      'kubelet_extra_args.v: declared "0", running without it',
    ]);
  });

  test('compare the patches that concern the node, unless an upgrade is about to apply them', () => {
    const patches = [{ file: 'etcd100+strategic.json', text: btoa('{"a": 1}\n') }];
    const declared = (a: number): Dict => ({ kubeadm_patches: [{ target: 'etcd', patch: { a } }] });
    const reported = [expect.stringContaining('other patches')];
    expect(different({ patches }, declared(1))).toEqual([]);
    expect(different({ patches }, declared(2))).toEqual(reported);
    expect(different({ patches }, {})).toEqual(reported);
    expect(different({ patches }, { ...declared(2), cluster_control_plane_hosts: ['control1'] })).toEqual([]);
    const upgrade = { prepare_upgrade: true, node_record: { version: 'v1.33.4' } };
    expect(different({ patches }, { ...declared(2), ...upgrade })).toEqual([]);
  });

  test("compare k3s's subnets and endpoint with its config.yaml", () => {
    const config = 'cluster-cidr: 10.9.0.0/16\nserver: https://192.0.2.10:6443\n';
    const k3s = { kubernetes_distribution: 'k3s' };
    expect(different({ config }, { ...k3s, pod_subnet: '10.9.0.0/16' })).toEqual([]);
    expect(different({ config }, { ...k3s, pod_subnet: '10.8.0.0/16', control_plane_endpoint: 'api' })).toEqual([
      'server: declared "https://api:6443", running "https://192.0.2.10:6443"',
      'cluster-cidr: declared "10.8.0.0/16", running "10.9.0.0/16"',
      'tls-san: declared ["api"], running without it',
    ]);
  });
});
