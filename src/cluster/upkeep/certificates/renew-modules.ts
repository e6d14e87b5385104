// The modules that issue certificates. Each key is made on the host that uses it, and stays there.
import type { Dict } from '../../../document/value.js';
import { type Context, defineModule, TaskFailure } from '../../../modules/module.js';
import { type Script, sh } from '../../../transport/script.js';
import { certificatesIn } from '../../certificates.js';
import { DISTRIBUTIONS } from '../../distributions.js';
import { REQUEST_SECONDS, timeout, until } from '../../modules/until.js';
import { ask, causeOf, parsed } from '../../observe/answers.js';
import { mappingIn, textAt } from '../../observe/documents.js';
import {
  askKubeadmVersion,
  configurationFor,
  installingKubelet,
  issuingKubelet,
  renewing,
  requestingKubelet,
  runToTheEnd,
} from './kubeadm.js';
import { signedIn, signingRequest } from './signing.js';
import { nodeOf } from './work.js';

const issuer = { type: 'dict', required: true, description: 'That in `certificates_work`.' } as const;
const node = { type: 'str', required: true, description: "The node's name." } as const;
const path = { type: 'str', required: true, description: 'The file that the kubelet signs in with.' } as const;

async function configurationOn(context: Context, given: Dict): Promise<Dict> {
  const [folder = '', algorithm = '', validity = ''] = ['folder', 'algorithm', 'validity'].map((key) =>
    textAt(given, key),
  );
  return configurationFor(await askKubeadmVersion(context), { folder, algorithm, validity });
}

export const certificatesRenew = defineModule({
  name: 'certificates_renew',
  description: "Has kubeadm renew some of a control-plane host's certificates. Each keeps its subject and its names.",
  example: 'certificates_renew: { names: [apiserver, admin.conf], issuer: "{{ certificates_work.issuer }}" }',
  args: { names: { type: 'strings', required: true, description: 'As for `kubeadm certs renew`.' }, issuer },
  volatile: true,
  async plan({ names, issuer: given }, context) {
    const script = renewing(await configurationOn(context, given), names);
    return {
      result: { changed: true, msg: `renewed ${names.join(', ')}` },
      apply: (host) => runToTheEnd(host, script, 'renew the certificates').then(() => undefined),
    };
  },
});

export const kubeletKey = defineModule({
  name: 'kubelet_key',
  description:
    "Makes the kubelet's next key. It returns a `certificate` for it on a host that has the CA, and else a `request`.",
  example:
    'kubelet_key: { node: node3, path: "{{ certificates_work.kubelet.path }}", issuer: "{{ certificates_work.issuer }}" }',
  args: { node, path, issuer },
  volatile: true,
  async plan(given, context) {
    const signs = textAt(given.issuer, 'folder') !== '';
    const making = signs ? issuingKubelet : requestingKubelet;
    const script = making(await configurationOn(context, given.issuer), given.node, given.path);
    return {
      result: { changed: true },
      apply: async (host) => ({
        [signs ? 'certificate' : 'request']: await runToTheEnd(host, script, "make the kubelet's key"),
      }),
    };
  },
});

export const kubeletSign = defineModule({
  name: 'kubelet_sign',
  description:
    "Has the cluster sign a kubelet's request, and returns the `certificate`. Delegate it to `cluster_delegate`.",
  example:
    'kubelet_sign: { node: node3, request: "{{ key.request }}", kubectl: "{{ cluster_kubectl }}", timeout: 300 }',
  args: {
    node,
    request: { type: 'str', required: true, description: 'That from `kubelet_key`.' },
    kubectl: { type: 'strings', required: true, description: 'The command that runs kubectl.' },
    timeout,
  },
  volatile: true,
  plan({ node: name, request, kubectl: command, timeout: seconds }, context) {
    const kubectl = (...words: string[]): Script => sh`${command} ${`--request-timeout=${REQUEST_SECONDS}s`} ${words}`;
    const all = '/apis/certificates.k8s.io/v1/certificatesigningrequests';
    const object = JSON.stringify(signingRequest(request));
    return {
      result: { changed: true },
      async apply(host) {
        const creating = sh`printf '%s\n' ${object} | ${kubectl('create', `--raw=${all}`, '--filename=-')}`;
        const created = mappingIn(await runToTheEnd(host, creating, 'hand in the request'), 'the request');
        const id = textAt(created, 'metadata', 'name');
        let certificate = '';
        try {
          await runToTheEnd(host, kubectl('certificate', 'approve', id), 'approve the request');
          await until(context, seconds, 1, async () => {
            const { answer } = await ask(context, { answer: kubectl('get', `--raw=${all}/${id}`) });
            if (answer.rc !== 0) return causeOf(answer);
            certificate = signedIn(mappingIn(answer.out, 'the request'), name);
            return certificate
              ? undefined
              : `nothing has signed the certificate of ${name}: that takes a running kube-controller-manager with the CA's key`;
          });
        } finally {
          await host.run(kubectl('delete', `--raw=${all}/${id}`));
        }
        return { certificate };
      },
    };
  },
});

export const kubeletCertificate = defineModule({
  name: 'kubelet_certificate',
  description: 'Gives the kubelet the key from `kubelet_key` with its certificate, and restarts it.',
  example:
    'kubelet_certificate: { path: "{{ certificates_work.kubelet.path }}", certificate: "{{ key.certificate }}" }',
  args: { path, certificate: { type: 'str', required: true, description: 'Its PEM text.' } },
  volatile: true,
  plan(given) {
    const [certificate] = parsed("the kubelet's new certificate", 'a certificate', () =>
      certificatesIn(given.certificate),
    );
    if (!nodeOf(certificate)) throw new TaskFailure('the certificate is not that of a node');
    const script = installingKubelet(given.certificate, given.path, DISTRIBUTIONS.kubeadm.kubelet_kubeconfig);
    return {
      result: { changed: true },
      apply: (host) => runToTheEnd(host, script, "install the kubelet's certificate").then(() => undefined),
    };
  },
});
