// Has a host's own kubeadm issue certificates. It is given a configuration, and so asks no cluster.
import { dirname } from 'node:path';
import type { Dict } from '../../../document/value.js';
import { type Host, TaskFailure } from '../../../modules/module.js';
import { lines, type Script, sh } from '../../../transport/script.js';
import { HOST_PATHS } from '../../host-paths.js';
import { kubeadmFailure, withConfig } from '../../kubeadm-run.js';
import { type Asker, ask, parsed, textOf } from '../../observe/answers.js';
import { isBefore } from '../../version.js';
import type { Issuer } from './work.js';

/** kubeadm insists on an address. None of these commands connects to it, or puts it in a certificate that is kept. */
const NO_ADDRESS = '192.0.2.1:6443';

export async function askKubeadmVersion(host: Asker): Promise<string> {
  const { version } = await ask(host, { version: sh`kubeadm version --output short` });
  const what = "kubeadm's version";
  return parsed(what, 'a version', () => /^v\d+\.\d+\.\d+/.exec(textOf(version, what))?.[0]);
}

export function configurationFor(version: string, { folder, algorithm, validity }: Issuer): Dict {
  const common = {
    kind: 'ClusterConfiguration',
    kubernetesVersion: version,
    ...(folder && { certificatesDir: folder }),
  };
  return isBefore(version, '1.31')
    ? {
        ...{ apiVersion: 'kubeadm.k8s.io/v1beta3', ...common },
        ...(algorithm.startsWith('ECDSA') && { featureGates: { PublicKeysECDSA: true } }),
      }
    : {
        ...{ apiVersion: 'kubeadm.k8s.io/v1beta4', ...common, encryptionAlgorithm: algorithm },
        ...(validity && { certificateValidityPeriod: validity }),
      };
}

const configured = (configuration: Dict, node: string, ...steps: Script[]): Script =>
  withConfig({ configuration, node, advertised: NO_ADDRESS }, lines(...steps));

export const renewing = (configuration: Dict, names: readonly string[]): Script =>
  configured(
    configuration,
    'node',
    sh`for name in ${names}; do kubeadm certs renew "$name" --config "$dir/config" >/dev/null || exit; done`,
  );

const issuingTo = (user: string, groups: readonly string[]): Script =>
  sh`kubeadm kubeconfig user --config "$dir/config" ${`--client-name=${user}`} ${groups.map((group) => `--org=${group}`)}`;

/** Prints a kubeconfig with a new key. */
export const issuingKubeconfig = (configuration: Dict, user: string, groups: readonly string[]): Script =>
  configured(configuration, 'node', issuingTo(user, groups));

/** A kubelet's next key waits here for its certificate. */
const nextKeyOf = (path: string): string => `${dirname(path)}/tsplay-next.key`;

const fieldOf = (name: string): Script => sh`sed -n ${`s/^ *${name}: *//p`} "$dir/out/kubelet.conf" | base64 -d`;

const keepingKey = (path: string): Script =>
  sh`(umask 077 && mkdir -p ${dirname(path)} && ${fieldOf('client-key-data')} >${nextKeyOf(path)}) || exit`;

/** Makes a kubelet's next key, and prints its certificate, signed by the CA on this host. */
export const issuingKubelet = (configuration: Dict, node: string, path: string): Script =>
  configured(
    configuration,
    node,
    sh`${issuingTo(`system:node:${node}`, ['system:nodes'])} >"$dir/out/kubelet.conf" || exit`,
    keepingKey(path),
    fieldOf('client-certificate-data'),
  );

/** Makes a kubelet's next key, and prints a request for its certificate. */
export const requestingKubelet = (configuration: Dict, node: string, path: string): Script =>
  configured(
    configuration,
    node,
    sh`kubeadm certs generate-csr --config "$dir/config" --cert-dir "$dir/out" --kubeconfig-dir "$dir/out" >/dev/null || exit`,
    keepingKey(path),
    sh`cat "$dir/out/kubelet.conf.csr"`,
  );

/** Lays the pair down as the kubelet itself would, and has its kubeconfig name that in place of a pair of its own. */
export const installingKubelet = (certificate: string, path: string, kubeconfig: string): Script => sh`set -e
umask 077
pair=${dirname(path)}/kubelet-client-$(date +%Y-%m-%d-%H-%M-%S).pem
{ printf '%s\n' ${certificate.trim()}; cat ${nextKeyOf(path)}; } >"$pair"
sync "$pair"
ln -sfn "$pair" ${`${path}.next`}
mv -f ${`${path}.next`} ${path}
rm ${nextKeyOf(path)}
if grep -q '^ *client-certificate-data:' ${kubeconfig}; then
  sed -i -E --follow-symlinks ${`s#^( *client-(certificate|key))-data:.*#\\1: ${path}#`} ${kubeconfig}
fi
systemctl restart kubelet`;

/** It goes on if the connection is lost, so that a key is not left without its certificate. */
export async function runToTheEnd(host: Host, script: Script, doing: string): Promise<string> {
  const { rc, stdout, stderr } = await host.run(
    lines(sh`(trap '' HUP PIPE; export LC_ALL=C PATH=${HOST_PATHS.programs}`, script, sh`)`),
  );
  const out = stdout.toString();
  if (rc !== 0) throw new TaskFailure(`could not ${doing}: ${kubeadmFailure({ rc, out, err: stderr.toString() })}`);
  return out;
}
