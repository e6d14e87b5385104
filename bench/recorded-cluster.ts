import { cluster, machine, USES_CERTS_DIR } from '../test/cluster/adopt/machines.js';
import { startRecordedHosts } from '../test/support/recorded-hosts.js';

const { answers } = machine({
  config: `${USES_CERTS_DIR}configs."registry.example.test".auth = { username = "pull", password = "bench-password" }\n`,
  files: { '/etc/containerd/certs.d/docker.io/hosts.toml': '[host."https://mirror.example.test"]\n' },
  kubelet: ['--max-pods=200'],
});

/** Nodes on loopback with a login, a mirror and a kubelet flag. The first also answers for the cluster. */
export function startRecordedCluster(
  nodes: Parameters<typeof cluster>[0],
  options?: Parameters<typeof startRecordedHosts>[1],
): ReturnType<typeof startRecordedHosts> {
  const described = cluster(nodes).answers;
  return startRecordedHosts(
    nodes.map((_, index) => ({
      name: `node${index + 1}`,
      host: answers,
      cluster: index === 0 ? described : undefined,
    })),
    options,
  );
}
