import type { X509Certificate } from 'node:crypto';
import { crypto } from '../document/packages.js';
import { sha256 } from './digest.js';

const PEM = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(-----END [A-Z ]*PRIVATE KEY-----\n?|$)/gs;

/**
 * The same text however it was saved, pasted or joined. Go passes over a block whose markers do not have lines of their
 * own, as after `cat` of files that end in no newline.
 */
export function tidyPem(text: string): string {
  return text
    .replace(/(-----END [A-Z0-9 ]+-----)[ \t]*(?=\S)/g, '$1\n')
    .split(/\r\n?|\n/)
    .map((line) => line.trim())
    .join('\n')
    .trim();
}

/** One file may hold a certificate and its key. The certificate's copy on a host is for anyone to read. */
export const withoutKeys = (pem: string): string => pem.replace(PRIVATE_KEY, '').trim() || pem;

/** Every certificate in a text. Undefined if there is none, or if one of them cannot be read. */
export function certificatesIn(text: string): [X509Certificate, ...X509Certificate[]] | undefined {
  try {
    const [first, ...rest] = (text.match(PEM) ?? []).map((pem) => new (crypto().X509Certificate)(pem));
    return first && [first, ...rest];
  } catch {
    return undefined;
  }
}

/** The hash by which kubeadm pins a CA. */
export function caHashOf({ publicKey }: X509Certificate): string {
  const key = publicKey.export({ type: 'spki', format: 'der' });
  return `sha256:${sha256(key)}`;
}
