import { inputError } from '../../document/diagnostic.js';
import type { Node } from '../../document/node.js';
import { type Unheeded, unheededWarnings } from '../../document/unheeded.js';
import type { Reading } from '../reader.js';
import { readKubeKey } from './kubekey.js';
import { readKubeKey4 } from './kubekey-4.js';
import { Section } from './manifest.js';
import { readSealos } from './sealos.js';
import { KUBEADM_KINDS } from './sealos-kubeadm.js';

const SEALOS = 'apps.sealos.io/v1beta1';
const KUBEKEY = ['kubekey.kubesphere.io/v1alpha2', 'kubekey.kubesphere.io/v1alpha1'];
const KUBEKEY_4 = 'kubekey.kubesphere.io/v1';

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

const is = (document: Node, kind: string, ...versions: string[]): boolean =>
  field(document, 'kind')?.toLowerCase() === kind && versions.includes(field(document, 'apiversion') ?? '');

function describe(document: Node): string {
  const [kind, version] = [field(document, 'kind'), field(document, 'apiversion')];
  return version ? `${kind ?? 'object'} of ${version}` : (kind ?? 'document');
}

/** Reads the files of sealos and KubeKey among an inventory's sources. */
export class ClusterFiles {
  private readonly unheeded: Unheeded[] = [];
  /** KubeKey 4 keeps its hosts and its settings in two files, which may come in either order. */
  private readonly kubekey4: { inventory?: Node; config?: Node } = {};

  constructor(private readonly reading: Reading) {}

  read(documents: readonly Node[]): void {
    const { problems } = this.reading.loader;
    const [cluster, ...more] = documents.filter((document) => is(document, 'cluster', SEALOS, ...KUBEKEY));
    for (const { at } of more) problems.error('this is a second cluster in one file', at, 'Give each its own file.');
    const others = documents.filter((document) => ![cluster, ...more].includes(document) && !this.keep(document));
    if (others[0] && others.length === documents.length) {
      const fix = `tsplay reads "kind: Cluster" of ${[SEALOS, ...KUBEKEY].join(', ')}, and Inventory and Config of ${KUBEKEY_4}.`;
      throw inputError(`this ${describe(others[0])} is not an inventory`, others[0].at, fix);
    }
    const tool = cluster && is(cluster, 'cluster', SEALOS) ? 'sealos' : 'KubeKey';
    const kubeadm = new Map<string, Section>();
    for (const document of others) {
      const kind = field(document, 'kind') ?? '';
      if (tool === 'sealos' && KUBEADM_KINDS.includes(kind) && !kubeadm.has(kind))
        kubeadm.set(kind, this.open(document, tool, kind));
      else this.unheeded.push({ tool, name: `the ${describe(document)} on line ${document.at.line}`, at: document.at });
    }
    if (!cluster) return;
    const top = this.open(cluster, tool);
    problems.attempt(() =>
      tool === 'sealos' ? readSealos(top, kubeadm, this.reading) : readKubeKey(top, this.reading),
    );
    for (const section of [top, ...kubeadm.values()]) section.finish();
  }

  /** Call it after the last source. */
  finish(): void {
    const { problems } = this.reading.loader;
    const { inventory, config } = this.kubekey4;
    if (inventory || config) {
      const [hosts, settings] = [inventory, config].map((document) => document && this.open(document, 'KubeKey'));
      problems.attempt(() => readKubeKey4(hosts, settings, this.reading));
      for (const section of [hosts, settings]) section?.finish();
    }
    for (const warning of unheededWarnings(this.unheeded)) problems.add(warning);
  }

  private keep(document: Node): boolean {
    const kind = (['inventory', 'config'] as const).find((each) => is(document, each, KUBEKEY_4));
    if (kind && this.kubekey4[kind])
      this.reading.loader.problems.error(`this is a second ${describe(document)}`, document.at, 'KubeKey takes one.');
    else if (kind) this.kubekey4[kind] = document;
    return kind !== undefined;
  }

  /** A document with a `path` is one that only adds settings, so nothing in it is an error. */
  private open(document: Node, tool: string, path: string = ''): Section {
    const file = {
      loader: this.reading.loader,
      leave: (each: Omit<Unheeded, 'tool'>) => this.unheeded.push({ tool, ...each }),
    };
    const section = new Section(document, path, file, document.at, path === '');
    section.pass('apiVersion', 'kind', 'metadata');
    return section;
  }
}
