import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import type { Dict } from '../../src/document/value.js';
import { view } from './render.js';

describe('the join configuration', () => {
  const join = (vars: Dict) => {
    const kubeadm_node_section = view('cluster_settings', vars).render('node.yaml.hbs');
    const kubeadm_token = { stdout: 'abcdef.0123456789abcdef\n' };
    return parse(view('kubeadm_join', { kubeadm_node_section, kubeadm_token, ...vars }).render('join.yaml.hbs'));
  };

  test('pins the CA, and registers the node with its address and taints', () => {
    expect(join({ node_taints: ['a/b=c:NoSchedule', 'd:NoExecute'] })).toMatchObject({
      apiVersion: 'kubeadm.k8s.io/v1beta4',
      discovery: { bootstrapToken: { token: 'abcdef.0123456789abcdef', caCertHashes: ['sha256:00ff'] } },
      nodeRegistration: {
        name: 'node1',
        kubeletExtraArgs: [{ name: 'node-ip', value: '192.0.2.11' }],
        taints: [
          { key: 'a/b', value: 'c', effect: 'NoSchedule' },
          { key: 'd', value: '', effect: 'NoExecute' },
        ],
      },
    });
  });

  test('has the older format before Kubernetes 1.31', () => {
    const config = join({ kubernetes_version: '1.30.2', kubelet_extra_args: { 'max-pods': 50 } });
    expect(config.apiVersion).toBe('kubeadm.k8s.io/v1beta3');
    expect(config.nodeRegistration.kubeletExtraArgs).toEqual({ 'node-ip': '192.0.2.11', 'max-pods': '50' });
    expect(config).not.toHaveProperty('timeouts');
  });
});

describe('artifacts', () => {
  test("are named for the host's architecture", () => {
    const role = view('artifacts', { node_arch: 'arm64', containerd_version: 'v2.1.4' });
    expect(role.get('artifact_kubelet')).toMatchObject({
      version: '1.34.3',
      url: 'https://dl.k8s.io/release/v1.34.3/bin/linux/arm64/kubelet',
    });
    expect(role.get('artifact_containerd')).toMatchObject({
      url: 'https://github.com/containerd/containerd/releases/download/v2.1.4/containerd-2.1.4-linux-arm64.tar.gz',
    });
  });
});

describe('labels and taints', () => {
  const node_record = {
    labels: { kept: '1', dropped: '1', theirs: '1' },
    taints: ['kept:NoSchedule', 'dropped=1:NoSchedule', 'theirs:NoSchedule'],
    declared: { 'tsplay/labels': 'dropped kept', 'tsplay/taints': 'dropped=1:NoSchedule kept:NoSchedule' },
  };

  test('that tsplay set go when they leave the inventory, and all others stay', () => {
    const role = view('node_ready', {
      node_record,
      node_labels: { kept: '2' },
      node_taints: ['kept=:NoSchedule', 'new:NoExecute'],
    });
    expect(role.get('node_patch')).toEqual({
      metadata: {
        labels: { kept: '2', dropped: null },
        annotations: { 'tsplay/labels': 'kept', 'tsplay/taints': 'kept:NoSchedule new:NoExecute' },
      },
    });
    expect(role.get('node_dropped_taints')).toEqual(['dropped=1:NoSchedule']);
    expect(role.get('node_missing_taints')).toEqual(['new:NoExecute']);
  });

  test('need no request when they are as declared', () => {
    const declared = {
      node_labels: { kept: '1', dropped: '1' },
      node_taints: ['kept:NoSchedule', 'dropped=1:NoSchedule'],
    };
    expect(view('node_ready', { node_record, ...declared }).get('node_needs_patch')).toBe(false);
    expect(view('node_ready').get('node_needs_patch')).toBe(false);
  });
});
