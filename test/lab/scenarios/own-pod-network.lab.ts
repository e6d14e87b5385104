import { afterAll, beforeAll, expect, test } from 'vitest';
import { existingCluster } from '../cluster.js';
import { Lab } from '../lab.js';

const CREATE = 'playbooks/create-cluster.yaml';
const groups = { kube_control_plane: ['node1' as const] };
let lab: Lab;

beforeAll(async () => {
  lab = await Lab.start({ snapshot: existingCluster });
});
afterAll(() => lab?.stop());

test('a cluster that has a pod network does not get the built-in one', async () => {
  lab.inventory({ groups });
  await lab.apply([CREATE]);
  expect(await lab.guest('node1').sh('ls /etc/cni/net.d')).toBe('10-lab.conflist');
  expect(await lab.kubectl(['get', 'configmaps', '--namespace=kube-system', '-o', 'name'])).not.toContain('tsplay');
});

test("the user's manifest is applied as it is, once", async () => {
  lab.file('network.yaml', 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: own}\ndata: {text: "{{ kept }}"}\n');
  lab.inventory({ groups, vars: { pod_network_manifest: 'network.yaml' } });
  await lab.apply([CREATE]);
  expect(await lab.kubectl(['get', 'configmap', 'own', '-o', 'jsonpath={.data.text}'])).toBe('{{ kept }}');
  expect((await lab.apply([CREATE])).changed).toEqual([]);
});
