import { createPrivateKey, type KeyObject, X509Certificate } from 'node:crypto';
import { isIP, SocketAddress } from 'node:net';
import { TaskFailure } from '../module.js';

export const DAY = 24 * 60 * 60 * 1000;

export const USAGES = { server: '1.3.6.1.5.5.7.3.1', client: '1.3.6.1.5.5.7.3.2' } as const;

export interface Issuer {
  readonly certificate: X509Certificate;
  readonly key: KeyObject;
}

/** What a certificate must say. */
export interface CertificateRequest {
  readonly commonName: string;
  /** Host names and addresses, as `normalName` spells them. */
  readonly names: readonly string[];
  /** Object identifiers from `USAGES`. */
  readonly usages: readonly string[];
  readonly isCa: boolean;
  readonly days: number;
  /** Left out for one that signs itself. */
  readonly issuer?: Issuer;
}

export function normalName(name: string): string {
  const family = isIP(name);
  if (family) return new SocketAddress({ address: name, family: family === 6 ? 'ipv6' : 'ipv4' }).address;
  if (!/^(\*\.)?[\w-]+(\.[\w-]+)*$/.test(name)) {
    throw new TaskFailure(`${JSON.stringify(name)} in "names" is neither a host name nor an IP address`);
  }
  return name.toLowerCase();
}

export function parseCertificate(pem: string | Buffer | undefined): X509Certificate | undefined {
  try {
    return pem ? new X509Certificate(pem) : undefined;
  } catch {
    return undefined;
  }
}

/** `source` names the key in a failure, which never shows its text. */
export function parseKey(pem: string | Buffer, source: string): KeyObject {
  try {
    return createPrivateKey({ key: pem, passphrase: '' });
  } catch {
    throw new TaskFailure(`${source} is not a private key in PEM form without a passphrase`);
  }
}

export function parseIssuer(certificatePem: string, keyPem: string): Issuer {
  const certificate = parseCertificate(certificatePem);
  if (!certificate) throw new TaskFailure('"issuer_cert" is not a certificate in PEM form');
  const key = parseKey(keyPem, '"issuer_key"');
  if (!certificate.ca) throw new TaskFailure('"issuer_cert" is not a CA, so it cannot sign');
  if (!certificate.checkPrivateKey(key)) throw new TaskFailure('"issuer_key" is not the key of "issuer_cert"');
  if (Date.parse(certificate.validTo) < Date.now()) {
    throw new TaskFailure(`"issuer_cert" expired on ${certificate.validTo}`);
  }
  return { certificate, key };
}

/** Why `found` does not meet the request, or undefined if it does. */
export function shortcoming(
  found: X509Certificate,
  key: KeyObject,
  request: CertificateRequest,
  renewDays: number,
): string | undefined {
  if (!found.checkPrivateKey(key)) return 'it belongs to another key';
  const signer = request.issuer?.certificate ?? found;
  if (found.issuer !== signer.subject || !found.verify(signer.publicKey)) return 'another CA signed it';
  if (found.toLegacyObject().subject?.CN !== request.commonName) return 'its common name differs';
  if (!sameSet(namesIn(found), request.names)) return 'its names differ';
  if (found.ca !== request.isCa || !sameSet(found.keyUsage ?? [], request.usages)) return 'its usages differ';
  return Date.parse(found.validTo) - Date.now() < renewDays * DAY ? `it ends on ${found.validTo}` : undefined;
}

function namesIn(certificate: X509Certificate): string[] {
  return (certificate.subjectAltName?.split(', ') ?? []).map((entry) => {
    const name = entry.replace(/^(DNS|IP Address):/, '');
    return isIP(name) ? normalName(name) : name.toLowerCase();
  });
}

function sameSet(left: readonly string[], right: readonly string[]): boolean {
  return left.every((item) => right.includes(item)) && right.every((item) => left.includes(item));
}
