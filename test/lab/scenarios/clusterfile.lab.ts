import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { existingCluster, runPod } from '../cluster.js';
import { CREDENTIALS, type GuestName, Lab, REGISTRIES, VERSIONS } from '../lab.js';
import { ADD_NODE, CONFIG } from '../nodes.js';

describe('a sealos Clusterfile as the inventory', () => {
  let lab: Lab;
  beforeAll(async () => {
    lab = await Lab.start({ snapshot: existingCluster, guests: ['node2', 'node3'] });
    await lab.registries.main.serve({ password: true });
    const [registryDomain, registryPort] = REGISTRIES.main.split(':');
    const host = (name: GuestName, role: string, ...env: string[]) => ({
      ips: [`127.0.0.1:${lab.guest(name).ports.ssh}`],
      roles: [role],
      env: [`node_name=${name}`, `node_ip=${lab.guest(name).address}`, ...env],
    });
    const image = `kubernetes:v${VERSIONS.kubernetes}`;
    const defaults = {
      sandboxImage: 'pause:3.9',
      criData: '/var/lib/containerd',
      registryDomain: 'sealos.hub',
      registryPort,
    };
    const clusterfile = {
      apiVersion: 'apps.sealos.io/v1beta1',
      kind: 'Cluster',
      metadata: { name: 'lab' },
      spec: {
        image: [image],
        ssh: { user: 'root', pk: lab.keyFile },
        env: [
          'sandboxImage=pause:3.10',
          'criData=/data/containerd',
          `registryDomain=${registryDomain}`,
          `registryUsername=${CREDENTIALS.username}`,
          `registryPassword=${CREDENTIALS.password}`,
        ],
        hosts: [
          host('node1', 'master'),
          host('node2', 'node'),
          { ...host('node3', 'node', 'criData=/mnt/fast/containerd'), ssh: { user: 'lab' } },
        ],
      },
      status: { mounts: [{ imageName: image, env: defaults }] },
    };
    lab.file('sealos/Clusterfile', stringify(clusterfile));
    // Only what a Clusterfile cannot say: where the lab's binaries and host keys are.
    const { vars } = parse(readFileSync(lab.inventory({ groups: {} }), 'utf8')).all;
    const needed = /^(artifact_dir|(containerd|runc|cni_plugins)_version|ansible_(ssh_common_args|timeout))$|_timeout$/;
    lab.file(
      'sealos/group_vars/all.yaml',
      stringify(Object.fromEntries(Object.entries(vars).filter(([name]) => needed.test(name)))),
    );

    await lab.apply([ADD_NODE, '-i', 'sealos/Clusterfile', '--limit', 'kube_node']);
  });
  afterAll(() => lab?.stop());

  test.each([
    ['node2', 'spec.env', '/data/containerd'],
    ['node3', 'its own env', '/mnt/fast/containerd'],
  ] as const)("%s, added later, runs with %s over the image's defaults", async (name, _, root) => {
    const node = lab.guest(name);
    const sandbox = `${REGISTRIES.main}/pause:3.10`;

    await runPod(lab, { name, node: name });

    const config = await node.sh(`cat ${CONFIG}`);
    expect(config).toContain(`root = "${root}"`);
    expect(config).toContain(`sandbox_image = "${sandbox}"`);
    expect(await node.sh('ls -l /proc/$(pidof containerd)/fd')).toContain(
      ` ${root}/io.containerd.metadata.v1.bolt/meta.db`,
    );
    const images = await node.sh('ctr --namespace k8s.io containers list');
    expect(images.match(/\S+\/pause:\S+/g)).toContain(sandbox);
  });
});
