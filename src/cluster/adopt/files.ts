// A draft as commented YAML files. Their names are fixed, and no text from a host can be read back as a template.
import { Document, isMap, isScalar, Scalar, visit, type YAMLMap } from 'yaml';
import { oneLine } from '../../document/safe-text.js';
import { type Dict, Float, isDict, type Value } from '../../document/value.js';
import { isSecretName } from '../../vars/secrets.js';
import { SECTIONS } from '../settings/table.js';
import type { Draft, DraftHost, Group, Remark } from './draft.js';
import type { File } from './folder.js';
import type { Source } from './source.js';

export const INVENTORY = 'inventory.yaml';
export const SECRETS = 'group_vars/all/secrets.yaml';

const LOGIN_IN_URL = /:\/\/([^\s/]*)@/g;
const MOST_NAMED = 8;

export function remarkText({ text, hosts }: Remark): string {
  const more = hosts.length > MOST_NAMED ? ` and ${hosts.length - MOST_NAMED} more` : '';
  const whose = hosts.length > 0 ? `${hosts.slice(0, MOST_NAMED).join(', ')}${more}: ` : '';
  return oneLine(`${whose}${text}`).replace(LOGIN_IN_URL, '://');
}

/** Stands for a variable of one of the other files. It is the only template that is written. */
class Reference extends Scalar<string> {}

/** Values that are kept in a file of their own, each once. */
class Aside {
  readonly vars: Dict = {};
  private readonly names = new Map<string, string>();

  put(label: string, text: string): Reference {
    const stem = label.toLowerCase().replace(/[^a-z0-9]+/g, '_');
    let name = this.names.get(text) ?? stem;
    for (let count = 2; !this.names.has(text) && name in this.vars; count++) name = stem.replace('_', `${count}_`);
    this.names.set(text, name);
    this.vars[name] = text;
    return new Reference(`{{ ${name} }}`);
  }
}

export interface Rendered {
  readonly files: File[];
  readonly secrets: string[];
}

/** `isSecret` knows the texts that the run was given as secrets. */
export function filesOf(draft: Draft, source: Source, isSecret: (text: string) => boolean): Rendered {
  const [secrets, certificates] = [new Aside(), new Aside()];
  const holdsSecret = (key: string, text: string): boolean =>
    isSecretName(key) ||
    text.search(LOGIN_IN_URL) >= 0 ||
    /(password|token|secret|\bauth|authorization)"? ?=/i.test(text) ||
    (key.startsWith('ansible_') && isSecret(text));
  const setAside = (value: Value, key: string, owner: string): unknown => {
    if (Array.isArray(value)) return value.map((item) => setAside(item, key, owner));
    if (value instanceof Float) return value.value;
    if (isDict(value)) {
      const within = key === 'registries' ? `${value.host}_` : owner;
      return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, setAside(item, name, within)]));
    }
    if (typeof value !== 'string' || value === '') return value;
    // The name ends as a secret's does, so that every later run masks it.
    if (holdsSecret(key, value)) return secrets.put(`saved_${owner}${key}${isSecretName(key) ? '' : '_secret'}`, value);
    return value.startsWith('-----BEGIN CERTIFICATE') ? certificates.put(`pem_${owner}${key}`, value) : value;
  };
  const aside = (vars: Dict): unknown =>
    Object.fromEntries(
      Object.entries(vars).map(([name, value]) => [
        name,
        /^node_(labels|taints)$/.test(name) ? value : setAside(value, name, ''),
      ]),
    );
  const texts: [string, string | false][] = [
    ['group_vars/all/cluster.yaml', varsText(draft.all, aside, clusterComment(draft))],
    ['group_vars/kube_node.yaml', varsText(draft.workers, aside, ['What the nodes that take pods share besides.'])],
    [INVENTORY, inventoryText(draft, source, aside)],
  ];
  const plain = (vars: Dict, comment: string): string | false =>
    Object.keys(vars).length > 0 && textOf(documentOf(vars, [comment]));
  texts.unshift(
    [
      SECRETS,
      plain(secrets.vars, 'Keep this file out of version control unless it is a vault: tsplay vault encrypt FILE'),
    ],
    ['group_vars/all/certificates.yaml', plain(certificates.vars, "The registries' CAs and client certificates.")],
  );
  return {
    files: texts.flatMap(([path, text]) => (text ? [{ path, text, secret: path === SECRETS }] : [])),
    secrets: Object.values(secrets.vars).map(String),
  };
}

function clusterComment({ notes }: Draft): string[] {
  return [
    'What all nodes share, and what a new node gets. Defaults are left out: docs/settings.md lists them.',
    ...(notes.length > 0 ? ['', 'To know:', ...notes.map((note) => `- ${remarkText(note)}`)] : []),
  ];
}

const comment = (lines: readonly string[]): string => lines.map((line) => ` ${oneLine(line)}`).join('\n');

function documentOf(value: unknown, heading: readonly string[]): Document {
  const document = new Document(value, { version: '1.1', aliasDuplicateObjects: false });
  visit(document, {
    Scalar(key, scalar) {
      const isTemplate = typeof scalar.value === 'string' && /\{[{%#]/.test(scalar.value);
      if (isTemplate && key !== 'key' && !(scalar instanceof Reference)) scalar.tag = '!unsafe';
    },
  });
  document.commentBefore = comment(heading);
  return document;
}

const textOf = (document: Document): string => document.toString({ lineWidth: 0, directives: false, nullStr: '' });

const HEADINGS: Readonly<Record<string, string>> = Object.fromEntries(
  Object.entries(SECTIONS).flatMap(([heading, entries]) => Object.keys(entries).map((name) => [name, heading])),
);

/** In the order and under the headings of the settings' reference, after the logins. */
function varsText(vars: Dict, aside: (vars: Dict) => unknown, heading: readonly string[]): string | false {
  const order = Object.keys(HEADINGS);
  const names = Object.keys(vars).sort((a, b) => order.indexOf(a) - order.indexOf(b));
  if (names.length === 0 && heading.length === 1) return false;
  const document = documentOf(aside(Object.fromEntries(names.map((name) => [name, vars[name] as Value]))), heading);
  let last = '';
  for (const { key } of (document.contents as YAMLMap<Scalar<string>>).items) {
    const section = HEADINGS[key.value] ?? 'Logins';
    if (section !== last) Object.assign(key, { commentBefore: ` ${section}`, spaceBefore: last !== '' });
    last = section;
  }
  return textOf(document);
}

const GROUPS: Readonly<Record<Group, string>> = {
  kube_control_plane: '',
  kube_node: 'To add a node, give it a line here, as in "node9: { ansible_host: 192.0.2.19 }", and run "tsplay apply".',
  not_adopted: 'Nodes that no bundled playbook touches. When one is put right, adopt again into a new folder.',
};

const KEPT = ' The node has this in files of its own. Without this line, tsplay takes it over.';

function inventoryText(draft: Draft, { cluster, distribution }: Source, aside: (vars: Dict) => unknown): string {
  const hostsOf = (group: Group): DraftHost[] => draft.hosts.filter(({ groups }) => groups.includes(group));
  const groups = (Object.keys(GROUPS) as Group[]).filter(
    (group) => group !== 'not_adopted' || hostsOf(group).length > 0,
  );
  const entry = (host: DraftHost, group: Group): [string, unknown] => [
    host.name,
    host.groups[0] === group ? aside(host.vars) : null,
  ];
  const tree = Object.fromEntries([
    ...groups.map(
      (group) =>
        [
          group,
          {
            hosts:
              hostsOf(group).length > 0 ? Object.fromEntries(hostsOf(group).map((host) => entry(host, group))) : null,
          },
        ] as const,
    ),
    ['k8s_cluster', { children: { kube_control_plane: null, kube_node: null } }],
  ]);
  const document = documentOf(tree, [
    `A cluster of ${distribution.name} ${cluster.version}, as "tsplay adopt" found it. What the nodes share is in group_vars.`,
    "A host's variable replaces its group's whole, and does not add to it.",
  ]);
  const byName = new Map(draft.hosts.map((host) => [host.name, host]));
  for (const [index, { key, value }] of (document.contents as YAMLMap<Scalar<Group>, YAMLMap>).items.entries()) {
    Object.assign(key, { spaceBefore: index > 0, commentBefore: GROUPS[key.value] && ` ${GROUPS[key.value]}` });
    const listed = value?.get('hosts');
    if (!isMap<Scalar<string>, YAMLMap<Scalar<string>>>(listed)) continue;
    for (const { key: name, value: vars } of listed.items) {
      const host = byName.get(name.value) as DraftHost;
      if (!isMap(vars)) continue;
      if (host.comment) name.commentBefore = ` ${remarkText({ text: host.comment, hosts: [] })}`;
      for (const item of vars.items) if (host.kept.includes(item.key.value)) item.key.commentBefore = KEPT;
      vars.flow =
        host.kept.length === 0 &&
        vars.items.length <= 3 &&
        vars.items.every(({ value }) => isScalar(value) && value.value !== null && String(value.value).length < 40);
    }
  }
  return textOf(document);
}
