import { openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { debian } from './build/debian.js';
import { kubernetes, VERSIONS } from './build/releases.js';
import { freePort, kill, run, spawnTied, waitFor } from './process.js';

/** The real etcd, API server and controller manager on this machine's loopback. There is no node, so no pod runs. */
export async function startBareApi(folder: string) {
  const programs = await kubernetes(VERSIONS.kubernetes);
  await run(['openssl', 'genrsa', '-out', join(folder, 'sa.key')]);
  const port = await freePort();
  const [clients, peers] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
  const start = (program: string, flags: Record<string, string | number | boolean>) => {
    const log = openSync(join(folder, 'api.log'), 'a');
    const words = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    return spawnTied([program, ...words], { cwd: folder, stdio: ['ignore', log, log] });
  };
  const kubeconfig = join(folder, 'kubeconfig');
  writeFileSync(join(folder, 'tokens'), 'lab,lab,lab,system:masters\n');
  writeFileSync(
    kubeconfig,
    `---\n{ apiVersion: v1, kind: Config, current-context: a, contexts: [{ name: a, context: { cluster: a, user: a } }],
      users: [{ name: a, user: { token: lab } }],
      clusters: [{ name: a, cluster: { server: "https://127.0.0.1:${port}", insecure-skip-tls-verify: true } }] }`,
  );
  const children = [
    start(join(await debian(), 'files/usr/bin/etcd'), {
      ...{ 'listen-client-urls': clients, 'advertise-client-urls': clients, 'listen-peer-urls': peers },
      ...{ 'initial-advertise-peer-urls': peers, 'initial-cluster': `default=${peers}` },
    }),
    start(join(programs, 'kube-apiserver'), {
      ...{ 'bind-address': '127.0.0.1', 'secure-port': port, 'etcd-servers': clients, 'token-auth-file': 'tokens' },
      ...{ 'advertise-address': '192.0.2.1', 'endpoint-reconciler-type': 'none', 'cert-dir': 'certs' },
      ...{ 'service-account-issuer': 'https://lab.test', 'service-cluster-ip-range': '10.96.0.0/24' },
      'service-account-key-file': 'sa.key',
      'service-account-signing-key-file': 'sa.key',
    }),
  ];
  const kubectl = [join(programs, 'kubectl'), `--kubeconfig=${kubeconfig}`, '--cache-dir=/dev/null'];
  await waitFor('the API server', () => run([...kubectl, 'get', '--raw=/readyz']), { seconds: 60 }).catch((error) => {
    throw new Error(`${error.message}\n${readFileSync(join(folder, 'api.log'), 'utf8').slice(-2000)}`);
  });
  children.push(
    start(join(programs, 'kube-controller-manager'), {
      ...{ kubeconfig, 'secure-port': 0, 'leader-elect': false },
      controllers: 'namespace,pvc-protection,garbagecollector,deployment,replicaset',
    }),
  );
  return { kubeconfig, kubectl, stop: () => Promise.all(children.map(kill)) };
}
