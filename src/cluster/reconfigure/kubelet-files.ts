// The kubelet's own files with the declared keys and flags set in them, and all else as it was.
import { isMap, parseDocument } from 'yaml';
import { TaskFailure } from '../../modules/module.js';
import type { Applied, Leaf } from '../observe/applied.js';
import { mappingIn } from '../observe/documents.js';
import type { Member } from '../plan/model.js';
import { flagLeaves, kubeletLeaves } from './declared.js';
import { flagsOf, withFlags } from './environment.js';
import type { Found } from './found.js';
import { kubeletEntries, readConfig, readFlags } from './kubelet.js';
import { patchesIn } from './patches.js';
import { at, withValues } from './tree.js';
import { agrees, entriesAfter, wishesOf } from './wishes.js';

/** Comments and the order of the keys stay. */
function withKeys(text: string, wishes: readonly Leaf[]): string {
  const document = parseDocument(text, { version: '1.1', uniqueKeys: false });
  for (const { path, value } of wishes) {
    const parents = path.slice(1).map((_, index) => path.slice(0, index + 1));
    for (const parent of parents) if (!isMap(document.getIn(parent))) document.setIn(parent, document.createNode({}));
    if (value !== null) document.setIn(path, document.createNode(JSON.parse(JSON.stringify(value))));
    else if (document.hasIn(path)) document.deleteIn(path);
    // An empty evictionHard would turn eviction off, and not back to the defaults.
    for (const parent of parents.toReversed()) {
      const node = document.getIn(parent);
      if (isMap(node) && node.items.length === 0) document.deleteIn(parent);
    }
  }
  return document.toString({ lineWidth: 0, indentSeq: !/^- /m.test(text) });
}

export interface KubeletFiles {
  readonly texts: ReadonlyMap<string, string>;
  readonly applied: Pick<Applied, 'kubelet' | 'flags'>;
  /** What the restarted process is checked for. */
  readonly flags: Record<string, string | null>;
  readonly keys: string[];
  readonly port: number;
  readonly old_port: number;
}

export function kubeletFiles(
  { declared: { settings }, cluster, membership }: Member,
  found: Found,
  applied: Applied,
): KubeletFiles {
  const { before, unit, configPath } = found;
  const text = before.get(configPath);
  const config = mappingIn(text ?? '', configPath);
  const [leaves, entries] = [kubeletLeaves(settings), kubeletEntries({ applied, patches: patchesIn(before) }, cluster)];
  const keys = wishesOf(leaves, entries, readConfig(config)).filter(
    ({ path, value }) => !agrees(path, value, at(config, path)),
  );
  if (keys.length > 0 && text === undefined)
    throw new TaskFailure(
      `the kubelet's config file ${configPath || '(it has no --config)'} is missing. Put it back, or remove ${membership.name} and add it again.`,
    );

  const given = flagsOf(unit, before);
  const wishes = wishesOf(flagLeaves(settings), applied.flags ?? [], readFlags(given));
  const texts = withFlags(
    unit,
    before,
    wishes.filter(({ path, value }) => readFlags(given)(path) !== value),
  );
  if (!texts)
    throw new TaskFailure(
      "the kubelet's unit takes no flags from a file. Give it an EnvironmentFile that sets KUBELET_EXTRA_ARGS, and end its ExecStart with $KUBELET_EXTRA_ARGS.",
    );
  const port = flagsOf(unit, new Map([...before, ...texts])).port ?? at(withValues(config, keys), ['port']);
  if (keys.length > 0) texts.set(configPath, withKeys(text ?? '', keys));
  return {
    texts,
    applied: {
      kubelet: entriesAfter(leaves, entries, readConfig(config)),
      flags: entriesAfter(flagLeaves(settings), applied.flags ?? [], readFlags(given)),
    },
    flags: Object.fromEntries(wishes.map(({ path, value }) => [path[0], value])),
    keys: leaves.map(({ path }) => path.join('.')),
    port: Number(port) || 10250,
    old_port: Number(given.port ?? config.port) || 10250,
  };
}
