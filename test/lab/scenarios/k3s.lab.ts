import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { nodeNames } from '../cluster.js';
import { CREDENTIALS, Lab, REGISTRIES, VERSIONS } from '../lab.js';
import { joinTokens } from '../nodes.js';
import { CONFIG_DIRS, releaseOf, standInHosts, standInVars } from '../stand-in.js';

describe.each(['k3s', 'k8e'] as const)('%s, against a stand-in for its binary', (distribution) => {
  const folder = CONFIG_DIRS[distribution];
  const agentUnit = `${distribution}-agent`;
  let lab: Lab;
  let declared: Record<string, unknown>;

  const declare = (vars: Record<string, unknown>): void => {
    declared = { ...declared, ...vars };
    lab.inventory({ groups: { kube_control_plane: ['node1', 'node3'], kube_node: ['node2'] }, vars: declared });
  };
  const yaml = async (name: 'node1' | 'node2' | 'node3', file: string) =>
    parse(await lab.guest(name).sh(`cat ${folder}/${file}`));

  beforeAll(async () => {
    lab = await Lab.start({ snapshot: standInHosts });
    declare({
      ...standInVars(lab, distribution),
      kubernetes_version: releaseOf(distribution, VERSIONS.olderKubernetes),
      pod_subnet: '10.9.0.0/16',
    });
  });
  afterAll(() => lab?.stop());

  test('create-cluster starts a server and an agent, and saves a private kubeconfig', async () => {
    await lab.apply(['playbooks/create-cluster.yaml', '--limit', 'node1,node2']);
    expect(await nodeNames(lab)).toEqual(['node1', 'node2']);
    expect(await yaml('node1', 'config.yaml')).toMatchObject({ 'cluster-init': true, 'cluster-cidr': '10.9.0.0/16' });
    expect(await yaml('node2', 'config.yaml')).toMatchObject({
      server: 'https://10.77.0.11:6443',
      'node-ip': '10.77.0.12',
    });
    expect(await joinTokens(lab)).toBe('');
    expect(await lab.guest('node2').exists('/etc/containerd')).toBe(false);

    const kubeconfig = join(lab.folder, 'admin.conf');
    expect(statSync(kubeconfig).mode & 0o777).toBe(0o600);
    expect(readFileSync(kubeconfig, 'utf8')).toContain('server: https://10.77.0.11:6443');
  });

  test('add-node joins a second server, restarts nothing else, and then has nothing to change', async () => {
    const before = await lab.guest('node2').invocation(agentUnit);
    const run = await lab.apply(['playbooks/add-node.yaml']);
    expect(await nodeNames(lab)).toEqual(['node1', 'node2', 'node3']);
    expect(run.stdout).not.toContain('stand-in-secret');
    expect(await yaml('node3', 'registries.yaml')).toEqual(await yaml('node1', 'registries.yaml'));

    expect((await lab.apply(['playbooks/add-node.yaml'])).changed).toEqual([]);
    expect(await lab.guest('node2').invocation(agentUnit)).toBe(before);
  });

  test('a subnet that was changed after the creation is pointed out on each server', async () => {
    const { warnings } = await lab.apply(['playbooks/add-node.yaml', '-e', 'pod_subnet=10.8.0.0/16']);
    const warning = expect.stringContaining('cluster-cidr: declared "10.8.0.0/16", running "10.9.0.0/16"');
    expect(warnings).toEqual([warning, warning]);
  });

  test('the registries become registries.yaml, and a change restarts the service', async () => {
    const agent = lab.guest('node2');
    const before = await agent.invocation(agentUnit);
    const strict = await lab.registries.second.serve({ ca: 'second', password: true, clientCert: true });
    const plain = { host: REGISTRIES.third, plain_http: true };
    declare({ registries: [strict, plain, { host: 'docker.io', mirrors: [REGISTRIES.third] }] });
    const run = await lab.apply(['playbooks/sync-registries.yaml', '--diff']);

    const { mirrors, configs } = await yaml('node2', 'registries.yaml');
    const endpoint = [`http://${REGISTRIES.third}`];
    expect(mirrors).toEqual({ 'docker.io': { endpoint }, [REGISTRIES.third]: { endpoint } });
    const { auth, tls } = configs[REGISTRIES.second];
    expect(auth).toEqual(CREDENTIALS);
    await agent.sh(
      `curl -f --cacert ${tls.ca_file} --cert '${tls.cert_file.replace(':', '\\:')}' --key ${tls.key_file} -u ${auth.username}:${auth.password} https://${REGISTRIES.second}/v2/`,
    );
    expect(await agent.sh(`ls ${folder}/tsplay-certs`)).not.toContain(REGISTRIES.main);
    expect(await agent.invocation(agentUnit)).not.toBe(before);
    expect(run.stdout).not.toContain(CREDENTIALS.password);
  });

  test('a wrong password stops the run before any service restarts', async () => {
    const before = await lab.guest('node1').invocation(distribution);
    const [strict, ...others] = declared.registries as object[];
    const wrong = JSON.stringify({ registries: [{ ...strict, password: 'not-the-password' }, ...others] });
    const run = await lab.tsplay(['playbooks/sync-registries.yaml', '-e', wrong]);
    expect([run.code, run.changed]).toEqual([2, []]);
    expect(run.problems).toContain('refuses the login');
    expect(await lab.guest('node1').invocation(distribution)).toBe(before);
  });

  test('settings that the service rejects are rolled back', async () => {
    const agent = lab.guest('node2');
    const before = await yaml('node2', 'config.yaml.d/50-tsplay.yaml');
    const broken = JSON.stringify({ k3s_agent_config: { 'no-such-flag': true }, k3s_timeout: 20 });
    const run = await lab.tsplay(['playbooks/sync-registries.yaml', '-e', broken]);
    expect(run.code).toBe(2);
    expect(run.problems).toContain('no-such-flag');
    expect(await yaml('node2', 'config.yaml.d/50-tsplay.yaml')).toEqual(before);
    expect(await agent.sh(`systemctl is-active ${agentUnit}`)).toBe('active');
  });

  test('registries with which a named image cannot be pulled are rolled back', async () => {
    const before = await yaml('node2', 'registries.yaml');
    const dropped = JSON.stringify({ registries: [], registry_check_images: [`${REGISTRIES.second}/busybox:1`] });
    const run = await lab.tsplay(['playbooks/sync-registries.yaml', '--limit', 'node2', '-e', dropped]);
    expect(run.problems).toMatch(/no settings for the registry.*has its old files again/s);
    expect(await yaml('node2', 'registries.yaml')).toEqual(before);
  });

  test('upgrade-cluster takes the servers one at a time, then the agent, and keeps a cordon that it did not set', async () => {
    await lab.kubectl(['cordon', 'node3']);
    declare({ kubernetes_version: releaseOf(distribution, VERSIONS.kubernetes) });
    const { tasks } = await lab.apply(['playbooks/upgrade-cluster.yaml']);

    const steps = tasks.filter(({ task, status }) => /^Note that the upgrade/.test(task) && status === 'changed');
    expect(steps.map(({ host }) => host)).toEqual(['node1', 'node1', 'node3', 'node3', 'node2', 'node2']);
    const state = 'jsonpath={range .items[*]}{.status.nodeInfo.kubeletVersion},{.spec.unschedulable} {end}';
    const version = `v${releaseOf(distribution, VERSIONS.kubernetes)}`;
    expect(await lab.kubectl(['get', 'nodes', '-o', state])).toBe(`${version}, ${version}, ${version},true`);
  });

  test('remove-node takes out a server and an agent, and add-node brings them back', async () => {
    const agent = lab.guest('node2');
    await agent.sh(`ip link add cilium_host type veth peer name cilium_net
      iptables -N CILIUM_INPUT; iptables -A INPUT -j CILIUM_INPUT; iptables -A INPUT -s 192.0.2.9 -j DROP`);
    await lab.apply(['playbooks/remove-node.yaml', '-e', 'remove_nodes=node2,node3']);
    expect(await agent.sh('ip link; iptables-save')).not.toMatch(/cilium/i);
    expect(await agent.sh('iptables-save')).toContain('192.0.2.9');
    expect(await nodeNames(lab)).toEqual(['node1']);
    expect((await lab.guest('node3').attempt(`systemctl is-active ${distribution}`)).code).not.toBe(0);
    expect(await lab.guest('node2').exists(`${folder}/tsplay-token`)).toBe(false);

    await lab.apply(['playbooks/add-node.yaml']);
    expect(await nodeNames(lab)).toEqual(['node1', 'node2', 'node3']);
  });
});
