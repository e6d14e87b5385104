// Which of a host's certificates are due, which are renewed but not in use yet, and which tsplay cannot renew.
import type { X509Certificate } from 'node:crypto';
import type { Distribution } from '../../distributions.js';
import { type Known, knownIn } from './catalog.js';
import type { Held } from './held.js';

export const DAY = 86_400;
/** Replacing a CA takes planning. */
const AUTHORITY_DAYS = 180;
/** The kernel gives the time of its boot in whole seconds. */
const SLACK = 2;

export type Verdict = Known & {
  readonly until: number;
  /** `unloaded` is a file that is not due, but newer than what its process uses. */
  readonly state: 'sound' | 'unloaded' | 'due' | 'expired';
  /** Why tsplay cannot renew it, and the way out. Empty if it can. */
  readonly obstacle: string;
};

export const endOf = ({ validTo }: X509Certificate): number => Date.parse(validTo) / 1000;
export const dayOf = (seconds: number): string => new Date(seconds * 1000).toISOString().slice(0, 10);
export const isRunningOut = ({ state }: Verdict): boolean => state === 'due' || state === 'expired';

/**
 * The seconds before its end from which a certificate is due. One with a short life would else be due as soon as it is
 * issued. A kubelet replaces its own before the last tenth, and needs help only if it has not.
 */
function windowOf({ kind }: Known, certificate: X509Certificate, days: number): number {
  const life = endOf(certificate) - Date.parse(certificate.validFrom) / 1000;
  return Math.min((kind === 'authority' ? AUTHORITY_DAYS : days) * DAY, life / (kind === 'kubelet' ? 10 : 2));
}

/** etcd reads its files for each connection, so only what it serves can tell against it. */
function isUnloaded(known: Known, until: number, { processes, written }: Held): boolean {
  const process = known.kind === 'kubeadm' && known.holder && processes.get(known.holder);
  if (!process) return false;
  if (process.serves?.path === known.path && process.serves.until !== until) return true;
  return known.holder !== 'etcd' && (written.get(known.path) ?? 0) > process.started + SLACK;
}

function signerObstacle(ca: string, certificate: X509Certificate, { certificates, written, now }: Held): string {
  const signer = certificates.get(`${ca}.crt`);
  const byHand = 'Have your CA issue a new one, and put it in place';
  if (!signer || !written.has(`${ca}.key`))
    return `${ca}.key is not on the host. ${byHand}: "kubeadm certs generate-csr" writes the requests.`;
  if (!certificate.verify(signer.publicKey)) return `${ca}.crt did not sign it. ${byHand}.`;
  return endOf(signer) <= now ? `its CA, ${ca}.crt, has expired. Replace that first.` : '';
}

function obstacleOf(known: Known, certificate: X509Certificate, held: Held, distribution: Distribution): string {
  switch (known.kind) {
    case 'authority':
      return distribution.steps === 'kubeadm'
        ? 'it is a CA. Replace it as "Manual Rotation of CA Certificates" in the manual of Kubernetes says.'
        : `it is a CA. Replace it with "${distribution.name} certificate rotate-ca".`;
    case 'kubeadm':
      return signerObstacle(known.ca, certificate, held);
    case 'kubelet':
      if (held.kubeletFiles.some((path) => path !== known.path || !path.endsWith('/kubelet-client-current.pem')))
        return `the kubelet does not manage that file. Have your CA issue a new one, and restart the kubelet.`;
      return held.folder && signerObstacle(`${held.folder}/ca`, certificate, held);
    case 'etcd client':
      return held.etcdClient.ours
        ? ''
        : 'it is for an etcd that tsplay does not run. Renew it with the tool that does.';
    case 'k3s':
      return '';
  }
}

export function judge(held: Held, distribution: Distribution, days: number): Verdict[] {
  return knownIn(held, distribution).flatMap((known): Verdict[] => {
    const certificate = held.certificates.get(known.path);
    if (!certificate) return [];
    const until = endOf(certificate);
    const left = until - held.now;
    if (left > 0 && left >= windowOf(known, certificate, days))
      return [{ ...known, until, state: isUnloaded(known, until, held) ? 'unloaded' : 'sound', obstacle: '' }];
    const obstacle = obstacleOf(known, certificate, held, distribution);
    return [{ ...known, until, state: left > 0 ? 'due' : 'expired', obstacle }];
  });
}

export const endingOf = ({ state, until }: Pick<Verdict, 'state' | 'until'>): string =>
  `${state === 'expired' ? 'expired' : 'expires'} on ${dayOf(until)}`;

export const obstacleLine = (verdict: Verdict): string =>
  `${verdict.path} ${endingOf(verdict)}, and tsplay cannot renew it: ${verdict.obstacle}`;

/** A clock that is wrong makes sound certificates look old, and would put wrong dates in the new ones. */
export function clockDoubt(host: number, controller: number, skipped: readonly string[]): string {
  if (Math.abs(host - controller) <= DAY || skipped.includes('clock')) return '';
  return `The host's clock says ${dayOf(host)} and the controller's ${dayOf(controller)}. Set the one that is wrong, or add clock to preflight_skip if the host's is right.`;
}
