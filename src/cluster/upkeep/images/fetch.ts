import { chmodSync, copyFileSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Dict, Value } from '../../../document/value.js';
import { TaskFailure } from '../../../modules/module.js';
import { sha256Of } from '../../digest.js';
import { lastLine, parsed } from '../../observe/answers.js';
import { textAt, valueAt } from '../../observe/documents.js';
import { withoutEmpty } from '../../plan/merge.js';
import { isBefore } from '../../version.js';
import { inFolder, runHere } from '../controller.js';
import { archivePath, recordImage } from './bundle.js';
import { fullName, IMAGE_NAME } from './names.js';

function run(words: string[], doing: string, cwd: string, signal?: AbortSignal): Promise<Buffer> {
  const failure = (said: string): Error => new TaskFailure(`could not ${doing}: ${lastLine(said)}`);
  return runHere(words, { doing, cwd, signal, failure });
}

/** Only the keys that name images: the rest may hold what this version of kubeadm, or this machine, would refuse. */
function listConfiguration(version: string, configuration: Dict): Dict {
  const imageKeys = (...path: string[]): Dict =>
    withoutEmpty(
      Object.fromEntries(['imageRepository', 'imageTag'].map((key) => [key, textAt(configuration, ...path, key)])),
    );
  const isBeta3 = isBefore(version, '1.31');
  const disabled = (addon: string): Dict =>
    !isBeta3 && valueAt(configuration, addon, 'disabled') === true ? { disabled: true } : {};
  return {
    apiVersion: `kubeadm.k8s.io/${isBeta3 ? 'v1beta3' : 'v1beta4'}`,
    kind: 'ClusterConfiguration',
    kubernetesVersion: `v${version}`,
    imageRepository: textAt(configuration, 'imageRepository'),
    etcd: { local: imageKeys('etcd', 'local') },
    dns: { ...imageKeys('dns'), ...disabled('dns') },
    ...(!isBeta3 && { proxy: disabled('proxy') }),
  };
}

/** `kubeadm` is that version's program for this machine. */
export function listImages(
  kubeadm: string,
  version: string,
  configuration: Dict,
  signal?: AbortSignal,
): Promise<string[]> {
  return inFolder(tmpdir(), async (folder) => {
    const program = join(folder, 'kubeadm');
    copyFileSync(kubeadm, program);
    chmodSync(program, 0o700);
    writeFileSync(join(folder, 'config.yaml'), JSON.stringify(listConfiguration(version, configuration)));
    const words = [program, 'config', 'images', 'list', '--config=config.yaml'];
    const names = String(await run(words, `list the images of kubeadm ${version}`, folder, signal))
      .trim()
      .split('\n');
    return parsed("kubeadm's images", 'a list of images', () =>
      names.every((name) => IMAGE_NAME.test(name)) ? names.map(fullName) : undefined,
    );
  });
}

/** Writes one image as an OCI archive. skopeo checks each part against its digest, and changes none. */
export async function fetchImage(root: string, arch: string, name: string, signal?: AbortSignal): Promise<void> {
  const path = archivePath(root, arch, name);
  const work = `${path}.partial`;
  for (const each of [`${path}.json`, work]) rmSync(each, { recursive: true, force: true });
  mkdirSync(work, { recursive: true });
  try {
    const copy = ['copy', '--quiet', '--retry-times=3', '--preserve-digests', '--remove-signatures'];
    const skopeo = ['skopeo', '--override-os=linux', `--override-arch=${arch}`, ...copy];
    await run([...skopeo, `docker://${name}`, 'oci:layout'], `fetch ${name} for ${arch}`, work, signal);

    const file = (...parts: string[]): string => join(work, 'layout', ...parts);
    const json = (where: string): Value =>
      parsed(`what skopeo wrote for ${name}`, 'an OCI layout', () => JSON.parse(readFileSync(where, 'utf8')));
    const blob = (digest: string): Value => json(file('blobs', ...digest.split(':')));
    const [entry] = [valueAt(json(file('index.json')), 'manifests')].flat() as Dict[];
    const digest = textAt(entry, 'digest');
    const id = textAt(blob(digest), 'config', 'digest');
    // skopeo takes an image that has one architecture only, whichever it was asked for.
    const builtFor = textAt(blob(id), 'architecture');
    if (builtFor !== arch) throw new TaskFailure(`${name} exists for ${builtFor} only, not for ${arch}`);

    const manifests = [{ ...entry, annotations: { 'io.containerd.image.name': name } }];
    writeFileSync(file('index.json'), JSON.stringify({ schemaVersion: 2, manifests }));
    const tar = ['tar', '-cf', 'image.tar', '-C', 'layout', 'oci-layout', 'index.json', 'blobs'];
    await run(tar, `pack ${name} into ${dirname(path)}`, work, signal);
    renameSync(join(work, 'image.tar'), path);
    recordImage({ name, path, digest, id, sha256: await sha256Of(path) });
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}
