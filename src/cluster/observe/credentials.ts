import { remembered } from '../../document/remembered.js';
import { type Script, sh } from '../../transport/script.js';
import { caHashOf, certificatesIn } from '../certificates.js';
import { DISTRIBUTIONS, type Distribution } from '../distributions.js';
import { type Answer, type Answers, parsed, textOf } from './answers.js';

/** Whose node a host is, by the certificates that it holds. */
export interface Credentials {
  readonly caHash: string | null;
  /** The node that its kubelet signs in as. */
  readonly signsInAs: string | null;
}

export type CredentialQuestion = 'ca' | 'kubeletCert';

/** The kubelet's file holds its key too, which stays on the host. */
export function credentialQuestions({ name, ca, kubelet_cert }: Distribution): Record<CredentialQuestion, Script> {
  const certificates = (path: string): Script =>
    sh`[ ! -e ${path} ] || { echo found; sed -n '/BEGIN CERTIFICATE/,/END CERTIFICATE/p' ${path}; }`;
  // A worker may have the CA in the usual place, though the control plane has another folder.
  return {
    ca: sh`if [ -e ${ca} ]; then ${certificates(ca)}; else ${certificates(DISTRIBUTIONS[name].ca)}; fi`,
    kubeletCert: certificates(kubelet_cert),
  };
}

/** `cutOff` is set if a join may have been stopped in the middle of writing these files. */
export function readCredentials(
  answers: Answers<CredentialQuestion>,
  distribution: Distribution,
  cutOff: boolean,
): Credentials {
  const read = (answer: Answer, path: string, part: (text: string) => string | undefined): string | null => {
    const text = textOf(answer, path);
    const found = part(text);
    return text === '' || (cutOff && found === undefined) ? null : parsed(path, 'a certificate', () => found);
  };
  const caHash = read(answers.ca, distribution.ca, caHashIn);
  const subject = read(answers.kubeletCert, distribution.kubelet_cert, subjectIn);
  return { caHash, signsInAs: /^CN=system:node:(.+)$/m.exec(subject ?? '')?.[1] ?? null };
}

const caHashIn = remembered((text) => certificatesIn(text)?.map(caHashOf)[0]);

const subjectIn = (text: string): string | undefined => certificatesIn(text)?.map(({ subject }) => subject ?? '')[0];
