import { inputError } from '../document/diagnostic.js';
import type { Node } from '../document/node.js';
import { readKubeKey } from './kubekey.js';
import { Section } from './manifest.js';
import type { Reading } from './reader.js';
import { readSealos } from './sealos.js';

const READERS = new Map([
  ['apps.sealos.io/v1beta1', readSealos],
  ['kubekey.kubesphere.io/v1alpha2', readKubeKey],
  ['kubekey.kubesphere.io/v1alpha1', readKubeKey],
]);

/** The text of a top-level key, in any case, so that `Kind:` is recognised and then corrected. */
function field(document: Node, name: string): string | undefined {
  if (document.kind !== 'map') return undefined;
  const value = [...document.entries].find(([key]) => key.toLowerCase() === name)?.[1].value;
  return value?.kind === 'scalar' && value.value !== null ? value.text : undefined;
}

/** Whether a document is a Kubernetes-style object, and so not an Ansible inventory. */
export function isManifest(document: Node): boolean {
  return field(document, 'apiversion') !== undefined;
}

/** Reads the one cluster in a sealos or KubeKey file. Its other documents configure things that tsplay does not. */
export function readClusterFile(documents: readonly Node[], reading: Reading): void {
  const { loader } = reading;
  let found = false;
  const others: Node[] = [];
  for (const document of documents) {
    const read =
      field(document, 'kind')?.toLowerCase() === 'cluster' && READERS.get(field(document, 'apiversion') ?? '');
    if (!read) others.push(document);
    else if (found)
      loader.problems.error('this is a second cluster in one file', document.at, 'Give each its own file.');
    else {
      found = true;
      const cluster = new Section(document, '', loader, document.at);
      cluster.pass('apiVersion', 'kind', 'metadata');
      loader.problems.attempt(() => read(cluster, reading));
      cluster.finish();
    }
  }
  const describe = (document: Node): string =>
    isManifest(document) ? `${field(document, 'kind') ?? 'object'} of ${field(document, 'apiversion')}` : 'document';
  if (!found && others[0]) {
    const fix = `tsplay reads "kind: Cluster" of ${[...READERS.keys()].join(', ')}.`;
    throw inputError(`this ${describe(others[0])} is not an inventory`, others[0].at, fix);
  }
  for (const document of others) loader.problems.warn(`tsplay does not act on this ${describe(document)}`, document.at);
}
