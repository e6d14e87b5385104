import { afterAll, beforeAll, expect, test } from 'vitest';
import { apply, plan, status } from '../commands.js';
import { Lab, VERSIONS } from '../lab.js';
import { CONFIG_DIRS, standInHosts, standInVars } from '../stand-in.js';

// One story, against a stand-in for k3s's binary.

let lab: Lab;
let vars: Record<string, unknown>;

beforeAll(async () => {
  lab = await Lab.start({ snapshot: standInHosts });
  await lab.guest('node3').powerOff();
  vars = { ...standInVars(lab, 'k3s'), kubernetes_version: VERSIONS.olderKubernetes };
});
afterAll(() => lab?.stop());

const declare = (more: object = {}) =>
  lab.inventory({ groups: { kube_control_plane: ['node1'], kube_node: ['node2'] }, vars: { ...vars, ...more } });
const DROP_IN = `${CONFIG_DIRS.k3s}/config.yaml.d/50-tsplay.yaml`;

test('apply makes a cluster of blank hosts', async () => {
  declare();
  expect((await apply(lab)).stdout).toMatch(/node1 +creates the cluster.*node2 +joins as a worker/);
  expect(await status(lab)).toMatchObject({ code: 0, nodes: [{ name: 'node1' }, { name: 'node2' }] });
});

test('a file that the process has not read is a difference', async () => {
  const agent = lab.guest('node2');
  await agent.sh(`touch ${DROP_IN}`);
  expect(await plan(lab)).toMatchObject({
    code: 3,
    differences: [{ host: 'node2', component: 'k3s', key: 'process' }],
  });
});

test('one apply upgrades the cluster, and changes its config and its OS', async () => {
  const configure_os_extra_sysctls = { 'vm.swappiness': 7 };
  declare({
    kubernetes_version: VERSIONS.kubernetes,
    k3s_agent_config: { snapshotter: 'native' },
    configure_os_extra_sysctls,
  });

  await apply(lab);

  const version = `v${VERSIONS.kubernetes}+k3s1`;
  expect(await lab.kubectl(['get', 'nodes', '-o', 'jsonpath={.items[*].status.nodeInfo.kubeletVersion}'])).toBe(
    `${version} ${version}`,
  );
  expect(await lab.guest('node2').sh(`grep snapshotter ${DROP_IN}; cat /proc/sys/vm/swappiness`)).toBe(
    'snapshotter: native\n7',
  );
});
