import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { authority } from '../build/certificates.js';
import { failedPull, getPod, runPod } from '../cluster.js';
import { CREDENTIALS, Lab, REGISTRIES, VERSIONS } from '../lab.js';
import {
  CERTS,
  CONFIG,
  containerdFiles,
  containerdStarts,
  declare,
  hostState,
  runningCriConfig,
  servesCri,
  twoNodeCluster,
} from '../nodes.js';

const SYNC = 'playbooks/sync-registries.yaml';
const registry_check_images = [`${REGISTRIES.main}/busybox:3`];

describe('sync-registries', () => {
  let lab: Lab;
  let registries: Record<string, unknown>[];
  beforeAll(async () => {
    lab = await Lab.start({ snapshot: twoNodeCluster });
    declare(lab, ['node2']);
    await lab.apply([SYNC]);
  });
  afterAll(() => lab?.stop());

  const starts = (): Promise<number[]> => Promise.all([lab.guest('node1'), lab.guest('node2')].map(containerdStarts));

  test('rotates the CA and adds a client certificate, credentials and a mirror while a pod keeps running', async () => {
    const survivor = await runPod(lab, { name: 'survivor', node: 'node2' });
    registries = [
      await lab.registries.main.serve({ ca: 'rotated', clientCert: true, password: true }),
      await lab.registries.second.serve({}),
      { host: 'docker.io', mirrors: [`https://${REGISTRIES.main}`] },
      { host: 'mirrored.example.test', mirrors: [REGISTRIES.main] },
      { ...(await lab.registries.third.serve({ ca: 'untrusted' })), ca_file: undefined, skip_verify: true },
    ];
    expect(await failedPull(lab, { name: 'too-early', node: 'node2' })).toMatch(/unknown authority/);
    const before = await starts();
    declare(lab, ['node2'], { vars: { registries, registry_check_images } });

    const run = await lab.apply([SYNC, '--diff', '-v']);

    expect(await starts()).toEqual(before.map((count) => count + 1));
    expect(await lab.guest('node1').sh('ctr --namespace k8s.io images list --quiet')).toContain('/busybox:3');
    const proofs = run.tasks.filter(({ module }) => module === 'registry_check');
    expect(proofs.map(({ result }) => (result as { proved: string[] }).proved.length)).toEqual([3, 3]);
    expect(run.warnings).toEqual([]);
    expect(run.stdout).not.toContain(CREDENTIALS.password);
    expect(run.stdout).not.toContain('PRIVATE KEY');
    const secrets = `${CONFIG} ${CERTS}/${REGISTRIES.main}/tsplay-client.key`;
    expect(await lab.guest('node2').sh(`stat -c %a ${secrets}`)).toBe('600\n600');
    const hosts = [REGISTRIES.main, REGISTRIES.second, REGISTRIES.third, 'mirrored.example.test'];
    await Promise.all(
      hosts.map((host, n) => runPod(lab, { name: `pull-${n}`, node: 'node2', image: `${host}/busybox:2` })),
    );
    expect((await getPod(lab, 'survivor')).status.containerStatuses).toEqual(survivor.status.containerStatuses);
  });

  test.each([
    ['password', { password: 'not-the-password' }, /refuses the login of \W+lab\W/],
    ['CA', { ca_file: 'first' }, /the declared CA does not verify/],
    ['client certificate', { client_cert_file: undefined, client_key_file: undefined }, /wants a client certificate/],
  ])('a wrong %s stops the run before any member changes', async (_, wrong: Record<string, unknown>, reason) => {
    const before = await Promise.all(lab.guests.map(hostState));
    const [main, ...others] = registries;
    const ca = wrong.ca_file ? { ca_file: join(await authority('first'), 'ca.crt') } : {};
    declare(lab, ['node2'], { vars: { registries: [{ ...main, ...wrong, ...ca }, ...others] } });

    const run = await lab.tsplay([SYNC]);

    expect(run.code, run.problems).toBe(2);
    expect(run.problems).toMatch(reason);
    expect(run.tasks.filter(({ module }) => module === 'registry_check')).toHaveLength(1);
    expect(await Promise.all(lab.guests.map(hostState))).toEqual(before);
  });

  test.each([
    ['password', { password: 'not-the-password' }, /401 Unauthorized/],
    ['CA', { ca_file: undefined }, /unknown authority/],
  ])(
    'without that check, a wrong %s is rolled back on the first member, which cannot pull',
    async (_, wrong, reason) => {
      const files = await Promise.all(lab.guests.map(containerdFiles));
      const [main, ...others] = registries;
      declare(lab, ['node2'], {
        vars: { registries: [{ ...main, ...wrong }, ...others], registry_check_images, registry_check: false },
      });

      const run = await lab.tsplay([SYNC]);

      expect(run.code, run.problems).toBe(2);
      expect(run.problems).toMatch(reason);
      expect(new Set(run.changed.map((task) => task.split(':')[0])).size).toBe(1);
      expect(await Promise.all(lab.guests.map(containerdFiles))).toEqual(files);
    },
  );

  test('--check --diff shows what would change, hides both passwords and writes nothing', async () => {
    const changed = [{ ...registries[0], password: 'the-next-password' }];
    declare(lab, ['node2'], { vars: { registries: changed, containerd_sandbox_image: 'example.test/pause:1' } });
    const before = await Promise.all(lab.guests.map(hostState));

    const run = await lab.tsplay([SYNC, '--check', '--diff', '--fail-on-change']);

    expect(run.code, run.problems).toBe(3);
    expect(run.stdout).toContain('example.test/pause:1');
    expect(run.changed).toContain('node2: Restart containerd');
    expect(run.stdout).not.toMatch(new RegExp(`the-next-password|${CREDENTIALS.password}`));
    expect(await Promise.all(lab.guests.map(hostState))).toEqual(before);
  });

  test("removes what it wrote for a dropped registry, keeps other people's files, and need not restart", async () => {
    const node = lab.guest('node2');
    await node.write(`${CERTS}/${REGISTRIES.second}/notes.txt`, 'mine');
    await node.write(`${CERTS}/other.example.test/hosts.toml`, '[host]\n');
    registries = registries.slice(0, 1);
    declare(lab, ['node2'], { vars: { registries, containerd_restart_on_cert_change: false } });
    const before = await starts();

    await lab.apply([SYNC]);

    expect((await node.sh(`cd ${CERTS}; find * | grep -v '^${REGISTRIES.main}' | sort`)).split('\n')).toEqual([
      'other.example.test',
      'other.example.test/hosts.toml',
      REGISTRIES.second,
      `${REGISTRIES.second}/notes.txt`,
    ]);
    expect(await starts()).toEqual(before);
  });

  test('restarts a containerd that runs with another config than the one on disk', async () => {
    const node = lab.guest('node2');
    await node.sh(`cp -p ${CONFIG} /root/declared; sed -i 's/pause:3.10.1/pause:by-hand/' ${CONFIG}`);
    await node.sh(`systemctl restart containerd; cp -p /root/declared ${CONFIG}`);
    declare(lab, ['node2'], { vars: { registries } });

    await lab.apply([SYNC, '--limit', 'node2']);

    expect(await runningCriConfig(node)).toContain('pause:3.10.1');
  });

  test('rolls back the first member that fails, and never touches the second', async () => {
    const files = await Promise.all(lab.guests.map(containerdFiles));
    const before = await starts();
    const extra = '[plugins."io.containerd.grpc.v1.cri".containerd]\ndefault_runtime_name = "absent"\n';
    const added = { host: 'added.example.test', plain_http: true };
    declare(lab, ['node2'], { vars: { registries: [...registries, added], containerd_extra_config: extra } });

    const run = await lab.tsplay([SYNC]);

    expect(run.code, run.problems).toBe(2);
    expect(run.warnings).toContainEqual(expect.stringMatching(/not proved .*added\.example\.test.*cannot be reached/));
    expect((await starts()).map((count, n) => count - (before[n] ?? 0)).sort()).toEqual([0, 2]);
    expect(await Promise.all(lab.guests.map(containerdFiles))).toEqual(files);
    expect(await Promise.all(lab.guests.map(servesCri))).toEqual([true, true]);
  });

  test('puts the old binaries back when the new ones are not the declared version', async () => {
    const node = lab.guest('node2');
    const release = (version: string): string => `containerd/${version}/amd64/containerd-${version}-linux-amd64.tar.gz`;
    const artifact_dir = join(lab.folder, 'mislabelled');
    for (const suffix of ['', '.sha256']) {
      cpSync(
        join(String(lab.vars.artifact_dir), release(VERSIONS.containerd) + suffix),
        join(artifact_dir, release('1.6.2') + suffix),
      );
    }
    // A byte at the end tells the old program from the new one, and does not keep it from running.
    await node.sh('cd /usr/local/bin; cp ctr ctr.new; echo >>ctr.new; mv ctr.new ctr');
    const before = await node.sh('cksum /usr/local/bin/ctr');
    declare(lab, ['node2'], { vars: { registries, artifact_dir, containerd_version: '1.6.2' } });

    const run = await lab.tsplay([SYNC, '--limit', 'node2']);

    expect(run.changed).toContain("node2: Install containerd's binaries");
    expect(run.problems).toMatch(/containerd should be 1\.6\.2, .*has its old files again/s);
    expect(await node.sh('cksum /usr/local/bin/ctr')).toBe(before);
  });

  test("keeps the data root that a member runs with, though someone else's config.toml no longer names it", async () => {
    const node = lab.guest('node2');
    await node.sh(`
      systemctl stop containerd
      mv /var/lib/containerd /var/lib/moved
      sed -i '1d; s|/var/lib/containerd|/var/lib/moved|' ${CONFIG}
      sed -i '1d; /tsplay/d' /etc/systemd/system/containerd.service
      rm /run/tsplay/containerd.toml
      systemctl daemon-reload; systemctl start containerd
      echo 'version = 2' >${CONFIG}`);
    declare(lab, ['node2'], { vars: { registries } });

    await lab.apply([SYNC, '--limit', 'node2']);

    expect(await node.sh(`cat ${CONFIG}`)).toMatch(/root = "\/var\/lib\/moved".*SystemdCgroup = true/s);
    expect(await runningCriConfig(node)).toContain('ContainerdRootDir:/var/lib/moved ');
    await lab.apply([SYNC, '--limit', 'node2', '--fail-on-change']);
  });

  test('refuses a registry that another hosts.toml would hide', async () => {
    const hiding = `${CERTS}/${REGISTRIES.main.replace(':', '_')}_/hosts.toml`;
    await lab.guest('node2').write(hiding, '[host]\n');

    const run = await lab.tsplay([SYNC, '--limit', 'node2']);

    expect(run.code).toBe(2);
    expect(run.problems).toContain(`containerd would use ${hiding}`);
  });

  test('leaves a host that is not a member alone', async () => {
    const blank = await lab.addBlank('node3');
    declare(lab, ['node2', 'node3'], { vars: { registries } });
    const before = await hostState(blank);

    const run = await lab.apply([SYNC, '--limit', 'node3']);

    expect(run.stdout).toContain('node3 is not a member of the cluster');
    expect(await hostState(blank)).toEqual(before);
  });
});
