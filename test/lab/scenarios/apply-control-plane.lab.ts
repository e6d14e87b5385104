import { afterAll, beforeAll, expect, test } from 'vitest';
import { APPLY, apply, expectNoPlan, plan, status } from '../commands.js';
import { createdClusterVars, startCreatedCluster } from '../created-cluster.js';
import { killAfter } from '../interrupt.js';
import { startIssuer } from '../issuer.js';
import { type Guest, type Lab, waitFor } from '../lab.js';

// One story on a cluster that tsplay made, with every part of the control plane emulated.

let lab: Lab;
let first: Guest;
let issuer: Awaited<ReturnType<typeof startIssuer>>;

beforeAll(async () => {
  lab = await startCreatedCluster([]);
  first = lab.guest('node1');
  issuer = await startIssuer(lab);
});
afterAll(() => {
  issuer?.stop();
  return lab?.stop();
});

const made = createdClusterVars.kubeadm_cluster_configuration;
const withArgs = (section: { extraArgs: object[] }, flags: Record<string, string>) => ({
  ...section,
  extraArgs: [...section.extraArgs, ...Object.entries(flags).map(([name, value]) => ({ name, value }))],
});

function declare(configuration: object = {}, vars: object = {}): void {
  const kubeadm_cluster_configuration = { ...made, ...configuration };
  lab.inventory({
    groups: { kube_control_plane: ['node1'] },
    vars: { ...createdClusterVars, apply_timeout: 600, kubeadm_cluster_configuration, ...vars },
  });
}

function declareAll(flags: Record<string, string> = {}): void {
  const label = { target: 'kube-scheduler', patch: { metadata: { labels: { site: 'north' } } } };
  declare(
    {
      apiServer: { ...withArgs(made.apiServer, { 'event-ttl': '2h', ...flags }), certSANs: ['api.example.test'] },
      controllerManager: withArgs(made.controllerManager, { 'terminated-pod-gc-threshold': '77' }),
      etcd: {
        local: {
          ...withArgs(made.etcd.local, { 'quota-backend-bytes': '3000000000' }),
          extraEnvs: [{ name: 'GOGC', value: '300' }],
        },
      },
    },
    { oidc: issuer.settings, kubeadm_patches: [...createdClusterVars.kubeadm_patches, label] },
  );
}

const ofProcess = (guest: Guest, program: string, file = 'cmdline') =>
  guest.sh(`tr '\\0' '\\n' </proc/$(pidof ${program})/${file}`);
const shared = () => lab.kubectl(['get', 'configmap', 'kubeadm-config', '--namespace=kube-system', '-o', 'yaml']);
const MANIFEST = '/etc/kubernetes/manifests/kube-apiserver.yaml';

test('a new cluster has an empty plan, and keeps the audit log that it was created with', async () => {
  declare();
  await expectNoPlan(lab);
  await lab.kubectl(['create', 'secret', 'generic', 'audited']);
  await waitFor('the audit log', () => first.sh('grep audited /var/log/kubernetes/audit/audit.log'), { seconds: 30 });
});

test('a missing scheduler is seen, and put back', async () => {
  declare();
  await first.sh('mv /etc/kubernetes/manifests/kube-scheduler.yaml /root');
  expect(await plan(lab)).toMatchObject({ code: 3, lines: ['node1 scheduler static pod: missing -> running'] });
  await waitFor('the scheduler to end', async () => (await first.attempt('pidof kube-scheduler')).code !== 0);
  const health = await status(lab);
  expect(health).toMatchObject({ code: 3, problems: [{ component: 'kube-scheduler' }], etcd: { quorum: true } });
  expect(health.certificates[0].days_left).toBeGreaterThan(300);

  await apply(lab);

  expect(await ofProcess(first, 'kube-scheduler')).toContain('--leader-elect=false');
});

test("flags, variables, a certificate's name, a patch and OIDC reach each component, and a hand's edit stays", async () => {
  await first.sh(
    `sed -i 's/^    - kube-scheduler$/&\\n    - --profiling=false/' /etc/kubernetes/manifests/kube-scheduler.yaml`,
  );
  declareAll();

  await apply(lab);

  expect(await ofProcess(first, 'kube-apiserver')).toContain('--event-ttl=2h');
  expect(await ofProcess(first, 'kube-controller-manager')).toContain('--terminated-pod-gc-threshold=77');
  expect(await ofProcess(first, 'kube-scheduler')).toContain('--profiling=false');
  expect(await ofProcess(first, 'etcd', 'environ')).toContain('GOGC=300');
  expect(await first.sh('curl -fsS http://127.0.0.1:2381/metrics | grep ^etcd_server_quota_backend_bytes')).toContain(
    '3e+09',
  );
  const curl = 'curl -sS --cacert /etc/kubernetes/pki/ca.crt --resolve api.example.test:6443:127.0.0.1';
  const denied = () =>
    first.sh(
      `${curl} -H "Authorization: Bearer $(cat)" https://api.example.test:6443/api/v1/nodes | grep lab:ada`,
      issuer.tokenFor('ada'),
    );
  expect(await waitFor('the login', denied, { seconds: 90 })).toContain('forbidden');
  await waitFor('the label', () =>
    lab.kubectl(['get', 'pod', '--namespace=kube-system', '-l', 'site=north', '-o', 'name']),
  );
  expect(await shared()).toMatch(/event-ttl.*api\.example\.test/s);
});

test('a run that is killed after a bad flag has taken the API server down converges, and what is taken out goes', async () => {
  declareAll({ 'no-such-flag': '1' });
  await killAfter(lab, [APPLY], 'Keep the files for a rollback', () =>
    waitFor('the bad flag', () => first.sh(`grep no-such-flag ${MANIFEST}`), { seconds: 600 }),
  );
  await waitFor('the API server to end', async () => (await first.attempt('pidof kube-apiserver')).code !== 0);
  declare({}, { audit_policy: undefined });

  await apply(lab);

  expect(await ofProcess(first, 'kube-apiserver')).not.toMatch(/event-ttl|oidc|audit|no-such/);
  expect(await ofProcess(first, 'kube-controller-manager')).not.toContain('terminated-pod');
  expect(await ofProcess(first, 'etcd')).not.toContain('quota');
  expect(
    (
      await first.attempt(
        'curl -sS --cacert /etc/kubernetes/pki/ca.crt --resolve api.example.test:6443:127.0.0.1 https://api.example.test:6443',
      )
    ).stderr,
  ).toContain('subject name');
  expect(await first.sh('ls /etc/kubernetes/tsplay')).toBe('');
  expect(await shared()).not.toMatch(/api\.example\.test|event-ttl|audit|quota/);
});
