import 'reflect-metadata';
import { createPublicKey, generateKeyPair, type KeyObject, webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import { promisify } from 'node:util';
import * as x509 from '@peculiar/x509';
import { TaskFailure } from '../module.js';
import { type CertificateRequest, DAY } from './request.js';

/** A host whose clock is behind the controller's must still accept a new certificate. */
const BACKDATED = DAY;

const CURVES: Record<string, { namedCurve: string; hash: string }> = {
  prime256v1: { namedCurve: 'P-256', hash: 'SHA-256' },
  secp384r1: { namedCurve: 'P-384', hash: 'SHA-384' },
  secp521r1: { namedCurve: 'P-521', hash: 'SHA-512' },
};

export async function newKey(type: 'rsa' | 'ecdsa'): Promise<KeyObject> {
  const generate = promisify(generateKeyPair);
  const pair = type === 'rsa' ? generate('rsa', { modulusLength: 2048 }) : generate('ec', { namedCurve: 'P-256' });
  return (await pair).privateKey;
}

/** The certificate that `request` describes, for `key`, in PEM form. */
export async function sign(request: CertificateRequest, key: KeyObject): Promise<string> {
  const issuer = request.issuer && new x509.X509Certificate(new Uint8Array(request.issuer.certificate.raw));
  const signingKey = request.issuer?.key ?? key;
  const algorithm = algorithmOf(signingKey);
  const secret = new Uint8Array(signingKey.export({ type: 'pkcs8', format: 'der' }));
  const publicKey = new x509.PublicKey(new Uint8Array(createPublicKey(key).export({ type: 'spki', format: 'der' })));
  const subject = new x509.Name([{ CN: [{ utf8String: request.commonName }] }]);
  const issuerKeyId = issuer?.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId;
  const certificate = await x509.X509CertificateGenerator.create({
    subject,
    // The issuer's name is copied as it is encoded, since Go compares names byte by byte.
    issuer: issuer?.subjectName ?? subject,
    notBefore: new Date(Date.now() - BACKDATED),
    notAfter: new Date(Date.now() + request.days * DAY),
    publicKey,
    signingKey: await webcrypto.subtle.importKey('pkcs8', secret, algorithm, false, ['sign']),
    signingAlgorithm: algorithm,
    extensions: [
      ...purposeOf(request, key),
      await x509.SubjectKeyIdentifierExtension.create(publicKey),
      ...(issuerKeyId ? [new x509.AuthorityKeyIdentifierExtension(issuerKeyId)] : []),
    ],
  });
  return `${certificate.toString('pem')}\n`;
}

function purposeOf({ isCa, usages, names }: CertificateRequest, key: KeyObject): x509.Extension[] {
  const { digitalSignature, keyEncipherment, keyCertSign, cRLSign } = x509.KeyUsageFlags;
  const flags = digitalSignature | (key.asymmetricKeyType === 'rsa' ? keyEncipherment : 0);
  const extensions: x509.Extension[] = [
    new x509.BasicConstraintsExtension(isCa, undefined, true),
    new x509.KeyUsagesExtension(isCa ? flags | keyCertSign | cRLSign : flags, true),
  ];
  if (usages.length > 0) extensions.push(new x509.ExtendedKeyUsageExtension([...usages]));
  if (names.length > 0) {
    extensions.push(
      new x509.SubjectAlternativeNameExtension(names.map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value }))),
    );
  }
  return extensions;
}

function algorithmOf(key: KeyObject): { name: string; hash?: string; namedCurve?: string } {
  if (key.asymmetricKeyType === 'rsa') return { name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256' };
  if (key.asymmetricKeyType === 'ed25519') return { name: 'Ed25519' };
  const curve = CURVES[key.asymmetricKeyDetails?.namedCurve ?? ''];
  if (curve) return { name: 'ECDSA', ...curve };
  throw new TaskFailure('the signing key must be RSA, Ed25519, or ECDSA on P-256, P-384 or P-521');
}
