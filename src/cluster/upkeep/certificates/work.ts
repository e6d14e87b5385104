// The steps that the verdicts on a host's certificates call for.
import type { X509Certificate } from 'node:crypto';
import type { Dict } from '../../../document/value.js';
import type { Distribution } from '../../distributions.js';
import { textAt } from '../../observe/documents.js';
import { COMPONENTS, type Component } from '../../observe/running.js';
import type { Held } from './held.js';
import { DAY, isRunningOut, type Verdict } from './judge.js';

/** What kubeadm is told, so that it needs no cluster to ask. */
export type Issuer = {
  readonly folder: string;
  readonly algorithm: string;
  /** As a Go duration. Empty for kubeadm's own, a year. */
  readonly validity: string;
};

/** The role `certificates` sees this as the fact `certificates_work`. */
export type Work = {
  readonly any: boolean;
  readonly issuer: Issuer;
  /** By kubeadm's names. What has expired is renewed on all hosts together, before any has its turn. */
  readonly expired: string[];
  readonly due: string[];
  /** Null if the kubelet's certificate is to stay. `path` is the file that it is to sign in with. */
  readonly kubelet: { readonly node: string; readonly path: string; readonly expired: boolean } | null;
  /** If not 0, the role `etcd` is to renew the API server's client certificate, which has fewer days left. */
  readonly etcd_client_days: number;
  /** The running components that hold one of those, or have not loaded one. */
  readonly restarts: Component[];
  /** Whether k3s or k8e is to be restarted, which renews them all. */
  readonly restarts_service: boolean;
};

/** A new key is of the old one's kind. */
export function algorithmOf(certificate: X509Certificate | undefined): string {
  const { asymmetricKeyType: type, asymmetricKeyDetails: details } = certificate?.publicKey ?? {};
  if (type === 'ec') return details?.namedCurve === 'secp384r1' ? 'ECDSA-P384' : 'ECDSA-P256';
  return `RSA-${[3072, 4096].find((bits) => bits === details?.modulusLength) ?? 2048}`;
}

export const subjectOf = ({ subject }: X509Certificate, field: 'CN' | 'O'): string[] =>
  subject.split('\n').flatMap((line) => (line.startsWith(`${field}=`) ? line.slice(field.length + 1) : []));

export const nodeOf = (certificate: X509Certificate | undefined): string =>
  (certificate && /^system:node:(.+)$/.exec(subjectOf(certificate, 'CN')[0] ?? '')?.[1]) || '';

/** etcd takes a new file by itself. It is restarted only once it is seen not to have. */
export const restartFor = (verdict: Verdict): Component | undefined =>
  verdict.kind === 'kubeadm' && (verdict.holder !== 'etcd' || verdict.state === 'unloaded')
    ? verdict.holder
    : undefined;

export const needsWork = ({ state, obstacle }: Verdict): boolean => state !== 'sound' && !obstacle;

/** `configuration` is kubeadm's ClusterConfiguration. */
export function workOf(
  verdicts: readonly Verdict[],
  held: Held,
  distribution: Distribution,
  configuration: Dict,
): Work {
  const open = verdicts.filter(needsWork);
  const renewed = open.filter(isRunningOut);
  const named = (state: Verdict['state']): string[] =>
    open.flatMap((each) => (each.kind === 'kubeadm' && each.state === state ? each.name : []));
  const [kubelet, etcdClient] = ['kubelet', 'etcd client'].map((kind) => renewed.find((each) => each.kind === kind));
  const model = held.certificates.get(held.folder ? `${held.folder}/apiserver.crt` : (kubelet?.path ?? ''));
  return {
    any: open.length > 0,
    issuer: {
      folder: held.folder,
      algorithm: algorithmOf(model),
      validity: textAt(configuration, 'certificateValidityPeriod'),
    },
    expired: named('expired'),
    due: named('due'),
    kubelet: kubelet
      ? {
          node: nodeOf(held.certificates.get(kubelet.path)),
          path: held.kubeletFiles[0] ?? distribution.kubelet_cert,
          expired: kubelet.state === 'expired',
        }
      : null,
    etcd_client_days: etcdClient ? Math.max(0, Math.ceil((etcdClient.until - held.now) / DAY)) + 1 : 0,
    restarts: COMPONENTS.filter((name) => held.processes.has(name) && open.some((each) => restartFor(each) === name)),
    restarts_service: renewed.some(({ kind }) => kind === 'k3s'),
  };
}
