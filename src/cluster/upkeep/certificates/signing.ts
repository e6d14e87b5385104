// A kubelet's CertificateSigningRequest.
import type { Dict } from '../../../document/value.js';
import { TaskFailure } from '../../../modules/module.js';
import { certificatesIn } from '../../certificates.js';
import { parsed } from '../../observe/answers.js';
import { textAt, valueAt } from '../../observe/documents.js';
import { nodeOf } from './work.js';

/** This signer issues nothing but the certificates of nodes. */
export const signingRequest = (pem: string): Dict => ({
  apiVersion: 'certificates.k8s.io/v1',
  kind: 'CertificateSigningRequest',
  metadata: { generateName: 'tsplay-kubelet-' },
  spec: {
    signerName: 'kubernetes.io/kube-apiserver-client-kubelet',
    usages: ['digital signature', 'key encipherment', 'client auth'],
    request: Buffer.from(pem).toString('base64'),
  },
});

/** Empty while it waits. The host wrote the request, so it is given no certificate but that of its own node. */
export function signedIn(request: Dict, node: string): string {
  const conditions = [valueAt(request, 'status', 'conditions') ?? []].flat();
  const refusal = conditions.find((each) => ['Denied', 'Failed'].includes(textAt(each, 'type')));
  if (refusal)
    throw new TaskFailure(
      `the cluster will not sign the certificate of ${node}: ${textAt(refusal, 'message') || textAt(refusal, 'reason')}`,
    );
  const pem = Buffer.from(textAt(request, 'status', 'certificate'), 'base64').toString();
  if (!pem) return '';
  const [certificate] = parsed(`the certificate of ${node}`, 'a certificate', () => certificatesIn(pem));
  if (nodeOf(certificate) !== node)
    throw new TaskFailure(`the host of ${node} asked for the certificate of another, so it was given none`);
  return pem;
}
