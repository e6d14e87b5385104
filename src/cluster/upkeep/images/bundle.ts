// The folder "images" of artifact_dir. Each file stands alone, so two such folders can be copied into one.
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Dict, isDict } from '../../../document/value.js';
import { parsed } from '../../observe/answers.js';

const FORMAT = 1;

/** What stands beside an image's archive. */
export interface BundledImage {
  readonly name: string;
  readonly path: string;
  /** Of its manifest, of its config, which is its ID on a node, and of the archive. */
  readonly digest: string;
  readonly id: string;
  readonly sha256: string;
}

export const archivePath = (root: string, arch: string, name: string): string =>
  join(root, 'images', arch, `${encodeURIComponent(name)}.tar`);

export const listPath = (root: string, version: string): string => join(root, 'images', `kubeadm-${version}.json`);

function read<T>(path: string, take: (record: Dict) => T | undefined): T | undefined {
  if (!existsSync(path)) return undefined;
  const text = readFileSync(path, 'utf8');
  return parsed(path, `a record of format ${FORMAT}`, () => {
    const record: unknown = JSON.parse(text);
    return isDict(record) && record.version === FORMAT ? take(record) : undefined;
  });
}

function write(path: string, record: Dict): void {
  const aside = `${path}.${process.pid}`;
  writeFileSync(aside, `${JSON.stringify({ version: FORMAT, ...record }, null, 2)}\n`, { mode: 0o644 });
  renameSync(aside, path);
}

export function bundledImage(root: string, arch: string, name: string): BundledImage | undefined {
  const path = archivePath(root, arch, name);
  if (!existsSync(path)) return undefined;
  return read(`${path}.json`, ({ name: found, digest, id, sha256 }) =>
    found === name && typeof digest === 'string' && typeof id === 'string' && typeof sha256 === 'string'
      ? { name, path, digest, id, sha256 }
      : undefined,
  );
}

export function recordImage({ path, ...record }: BundledImage): void {
  write(`${path}.json`, record);
}

/** What that version of kubeadm said that it needs. */
export function kubeadmList(root: string, version: string): string[] | undefined {
  return read(listPath(root, version), ({ images }) =>
    Array.isArray(images) && images.every((each) => typeof each === 'string') ? images : undefined,
  );
}

export function recordList(root: string, version: string, images: readonly string[]): void {
  write(listPath(root, version), { images: [...images] });
}
