import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { declare, ETCD, entries, FIRST_ENV, invocations, startCluster, THREE } from '../etcd/cluster.js';
import type { Lab } from '../lab.js';
import { run } from '../process.js';

const manifest = (spec: string): string =>
  `apiVersion: etcd.database.coreos.com/v1beta2\nkind: EtcdCluster\nspec: ${spec}\n`;

describe('etcd, given bad input', () => {
  let lab: Lab;
  let before: string[];
  beforeAll(async () => {
    lab = await startCluster();
    before = await invocations(lab);
  });
  afterAll(() => lab?.stop());

  async function expectRefusal(vars: Record<string, unknown>, messages: string[]): Promise<void> {
    declare(lab, THREE, FIRST_ENV, vars);
    const { code, problems, changed } = await lab.tsplay([ETCD]);
    expect({ code, changed }, problems).toEqual({ code: 2, changed: [] });
    for (const message of messages) expect(problems).toContain(message);
    expect(await invocations(lab)).toEqual(before);
  }

  test('reports every bad variable at once', () => {
    const env = {
      A: '1',
      'two words': '',
      '1ST': '',
      ETCD_NAME: 'x',
      ETCD_DATA_DIR: '/x',
      ETCD_CONFIG_FILE: '/x',
      B: 'a\0',
    };
    return expectRefusal({ etcd_env: [...entries(env), { name: 'A', value: '2' }], etcd_version: 3.5 }, [
      'A is declared more than once',
      'two words\\" is not a valid name',
      '1ST\\" is not a valid name',
      "ETCD_NAME may not be declared: it would change the member's identity",
      "ETCD_DATA_DIR may not be declared: it would change the member's data folder",
      'ETCD_CONFIG_FILE may not be declared',
      'the value of B holds a control character',
      'write all three parts',
    ]);
  });

  test('refuses a mapping for the environment, and a version without learners', () =>
    expectRefusal({ etcd_env: { A: '1' }, etcd_version: '3.3.27' }, [
      'must be a list of entries',
      'needs 3.4 or later',
    ]));

  test('refuses a size that disagrees with the inventory, and a misspelt key', () =>
    expectRefusal({ etcd_manifest: lab.file('size.yaml', `\uFEFF${manifest('{ size: 5, pod: { etcdenv: [] } }')}`) }, [
      'spec.size is 5, but the group etcd has 3',
      'spec.pod.etcdenv is unknown',
    ]));

  test('refuses a manifest of another kind, and one that is missing', async () => {
    await expectRefusal({ etcd_manifest: lab.file('pod.yaml', 'kind: Pod\n') }, ['one document of kind EtcdCluster']);
    await expectRefusal({ etcd_manifest: 'missing.yaml' }, ['missing.yaml']);
  });

  test('refuses a skipped minor version, and a new name, port or data folder', () =>
    expectRefusal(
      {
        etcd_version: '3.6.0',
        etcd_member_name: 'new-{{ inventory_hostname }}',
        etcd_peer_port: 2390,
        etcd_data_dir: '/srv/etcd',
      },
      ['would skip a minor version', 'cannot become new-node', ':2390', 'data folder is /var/lib/etcd, not /srv/etcd'],
    ));

  test('refuses two members of one name', () =>
    expectRefusal({ etcd_member_name: 'same' }, ['Another host of the group']));

  test('refuses to remove a member that is still in the group', () =>
    expectRefusal({ etcd_remove_members: ['node2'] }, ['node2 is still in the group etcd']));

  test('refuses another CA', async () => {
    const words = 'req -x509 -nodes -subj /CN=other -newkey rsa:2048 -keyout ca.key -out ca.crt';
    await run(['openssl', ...words.split(' ')], { cwd: lab.folder });
    await expectRefusal({ etcd_ca_cert_file: 'ca.crt', etcd_ca_key_file: 'ca.key' }, ['trust is not ca.crt']);
  });

  test('refuses an etcd that tsplay did not create, and a record from a newer tsplay', async () => {
    await lab.guest('node2').sh('rm /etc/etcd/member');
    await lab.guest('node3').sh('sed -i s/format=1/format=2/ /etc/etcd/member');
    await expectRefusal({}, ['node2 has an etcd service or data that tsplay did not create', 'needs a newer tsplay']);
  });
});
