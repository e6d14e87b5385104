import { randomBytes } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { apply } from '../commands.js';
import { createdClusterVars, startCreatedCluster } from '../created-cluster.js';
import type { Lab } from '../lab.js';

let lab: Lab;

beforeAll(async () => {
  lab = await startCreatedCluster([]);
  await lab.kubectl(['create', 'secret', 'generic', 'old', '--from-literal=word=open-sesame']);
});
afterAll(() => lab?.stop());

/** The Secret as etcd holds it. */
async function stored(): Promise<string> {
  const pki = '/etc/kubernetes/pki/etcd';
  const credentials = `--cacert ${pki}/ca.crt --cert ${pki}/healthcheck-client.crt --key ${pki}/healthcheck-client.key`;
  const request = JSON.stringify({ key: btoa('/registry/secrets/default/old') });
  return atob(
    JSON.parse(
      await lab.guest('node1').sh(`curl -fsS ${credentials} -d @- https://127.0.0.1:2379/v3/kv/range`, request),
    ).kvs[0].value,
  );
}

async function applyWith(encryption_secret?: string): Promise<string> {
  lab.inventory({
    groups: { kube_control_plane: ['node1'] },
    vars: { ...createdClusterVars, apply_timeout: 600, encryption_secret },
  });
  const { stdout } = await apply(lab, ['-v', '--diff']);
  expect(await lab.kubectl(['get', 'secret', 'old', '-o', 'jsonpath={.data.word}'])).toBe(btoa('open-sesame'));
  return stdout;
}

test('a Secret from before is encrypted once a key is declared, and readable without it once that is taken out', async () => {
  const key = randomBytes(32).toString('base64');
  expect(await stored()).toContain('open-sesame');

  expect(await applyWith(key)).not.toContain(key);
  expect(await stored()).toMatch(/^k8s:enc:secretbox:v1:/);
  expect(await stored()).not.toContain('open-sesame');

  expect(await applyWith(undefined)).not.toContain(key);
  expect(await stored()).toContain('open-sesame');
  expect(await lab.guest('node1').exists('/etc/kubernetes/tsplay/encryption.json')).toBe(false);
});
