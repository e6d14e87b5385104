import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test } from 'vitest';
import { nextMinorRelease } from '../build/newer.js';
import {
  declare,
  ETCD,
  FIRST_ENV,
  invocations,
  keysOn,
  memberList,
  onEach,
  restarted,
  runningEnv,
  SEED,
  startCluster,
  THREE,
  withClients,
} from '../etcd/cluster.js';
import { type GuestName, Lab, VERSIONS } from '../lab.js';
import { run } from '../process.js';

describe('etcd, as members come and go', () => {
  let lab: Lab;
  afterEach(() => lab?.stop());

  test("one member with the user's CA keeps its data through a change and a reboot, and then grows", async () => {
    lab = await Lab.start({ guests: ['node1', 'node2'] });
    const ca = '-x509 -nodes -days 3650 -subj /O=Lab/CN=users-ca -newkey rsa:2048 -keyout ca.key -out ca.crt';
    await run(['openssl', 'req', ...ca.split(' ')], { cwd: lab.folder });
    const vars = { ...(await nextMinorRelease()), etcd_ca_cert_file: 'ca.crt', etcd_ca_key_file: 'ca.key' };
    const node = lab.guest('node1');
    declare(lab, ['node1'], FIRST_ENV, vars);
    expect((await lab.apply([ETCD, '--check'])).changed).not.toEqual([]);
    expect(await node.exists('/etc/etcd')).toBe(false);
    await lab.apply([ETCD]);
    expect(await node.exists('/etc/etcd/ca')).toBe(false);
    await withClients(lab, ['node1'], async ([client]) => client?.put('kept/1'));

    const env = { ETCD_SNAPSHOT_COUNT: '5000' };
    declare(lab, ['node1'], env, vars);
    const change = await lab.apply([ETCD]);
    expect(change.stdout + change.stderr).toContain('briefly down');
    await node.reboot();
    await node.sh('timeout 120 sh -c "until etcdctl.sh endpoint health; do sleep 1; done"');
    expect(await runningEnv(node)).toEqual(env);

    const both: GuestName[] = ['node1', 'node2'];
    declare(lab, both, env, vars);
    expect(restarted(await lab.apply([ETCD]))).toEqual(['node2']);
    expect(await memberList(node)).toEqual(both);
    expect(await keysOn(lab, both, 'kept/')).toEqual([['kept/1'], ['kept/1']]);

    declare(lab, both, FIRST_ENV, vars);
    expect((await lab.tsplay([ETCD])).problems).toContain('etcd_allow_downtime=true');
    await lab.apply([ETCD, '-e', 'etcd_allow_downtime=true']);
    expect(await onEach(lab, both, runningEnv)).toEqual([FIRST_ENV, FIRST_ENV]);
  });

  test('without TLS, a cluster is made, grown, changed and saved', async () => {
    lab = await Lab.start({ guests: ['node1', 'node2'] });
    const vars = { etcd_tls: false, etcd_version: VERSIONS.etcd, etcd_allow_downtime: true };
    const both: GuestName[] = ['node1', 'node2'];
    declare(lab, ['node1'], FIRST_ENV, vars);
    await lab.apply([ETCD]);
    await lab.guest('node1').sh('etcdctl.sh put kept yes');

    const env = { ETCD_SNAPSHOT_COUNT: '5000' };
    declare(lab, both, env, vars);
    await lab.apply([ETCD]);
    expect(await onEach(lab, both, runningEnv)).toEqual([env, env]);
    const read = `curl -fsS -d '{"key": "${btoa('kept')}"}' http://10.77.0.12:2379/v3/kv/range`;
    expect(await lab.guest('node1').sh(read)).toContain(btoa('yes'));
    expect((await lab.apply([ETCD])).changed).toEqual([]);

    await lab.apply(['playbooks/etcd-snapshot.yaml', '-e', 'etcd_snapshot_file=plain.db']);
    expect(readFileSync(join(lab.folder, 'plain.db')).includes('kept')).toBe(true);
  });

  test('a new host joins as a learner, and is taken out again if it does not start', async () => {
    lab = await startCluster(['node4']);
    const four: GuestName[] = [...THREE, 'node4'];
    const before = await invocations(lab);
    declare(lab, four, { ETCD_SNAPSHOT_COUNT: 'many' });
    expect((await lab.tsplay([ETCD])).problems).toContain('node4 did not come up as a learner');
    expect(await memberList(lab.guest('node1'))).toEqual(THREE);

    declare(lab, four, FIRST_ENV);
    const grown = await lab.apply([ETCD, '--limit', 'node4']);
    expect(grown.changed).toEqual(
      expect.arrayContaining(['node4: Add the host as a learner', 'node4: Promote the learner']),
    );
    expect(await memberList(lab.guest('node1'))).toEqual(four);
    expect(await runningEnv(lab.guest('node4'))).toEqual(FIRST_ENV);
    expect(await keysOn(lab, ['node4'], 'seed/')).toEqual([SEED]);
    expect(await invocations(lab)).toEqual(before);
  });

  test('a member leaves only when it is named, even the leader', async () => {
    lab = await startCluster();
    const statuses = await withClients(lab, THREE, (clients) => Promise.all(clients.map((client) => client.status())));
    const [leader = 'node1'] = THREE.filter((_, index) => statuses[index]?.leads);
    const staying = THREE.filter((name) => name !== leader);
    declare(lab, staying, FIRST_ENV);
    const unnamed = await lab.apply([ETCD]);
    expect(unnamed.stdout + unnamed.stderr).toContain(`-e etcd_remove_members=${leader}`);
    expect(unnamed.changed).toEqual([]);

    await lab.apply([ETCD, '-e', `etcd_remove_members=${leader}`]);
    expect(await onEach(lab, staying, memberList)).toEqual([staying, staying]);
    expect(await lab.guest(leader).sh('systemctl is-active etcd || ls /var/lib/etcd /etc/etcd')).toMatch(
      /^inactive\n\/etc\/etcd:\n\n\/var\/lib\/etcd:\nremoved-\w+$/,
    );
  });

  test('a member that was wiped is replaced once it is named', async () => {
    lab = await startCluster();
    await lab.addBlank('node1');
    declare(lab, THREE, FIRST_ENV);
    expect((await lab.tsplay([ETCD])).problems).toContain('its data is gone');
    await lab.apply([ETCD, '-e', 'etcd_remove_members=node1']);
    expect(await memberList(lab.guest('node1'))).toEqual(THREE);
    expect(await keysOn(lab, ['node1'], 'seed/')).toEqual([SEED]);
  });

  test('another host becomes a client, and new names reach the certificates without a restart', async () => {
    lab = await startCluster(['node4']);
    const request =
      'curl -sS --cacert {{ etcd_client_ca_file }} --cert {{ etcd_client_cert_file }} --key {{ etcd_client_key_file }}';
    const play = {
      hosts: 'node4',
      roles: ['etcd_client'],
      tasks: [{ shell: `${request} {{ item }}/health >>/root/answers`, loop: '{{ etcd_endpoints }}' }],
    };
    await lab.apply([lab.file('client.yaml', JSON.stringify([play]))]);
    expect(await lab.guest('node4').sh('cat /root/answers')).toBe('{"health":"true"}'.repeat(3));

    declare(lab, THREE, FIRST_ENV, { etcd_cert_names: ['etcd.lab.test'] });
    expect((await lab.apply([ETCD])).changed.sort()).toEqual(
      THREE.map((name) => `${name}: Issue the member's certificate`),
    );
    const byName = '--resolve etcd.lab.test:2379:10.77.0.11 https://etcd.lab.test:2379/health';
    expect(
      await lab
        .guest('node4')
        .sh(`cd /etc/etcd/client; curl -sS --cacert ca.crt --cert client.crt --key client.key ${byName}`),
    ).toContain('true');
  });
});
