import type { Position } from '../document/diagnostic.js';
import type { MapNode, Node, ScalarNode } from '../document/node.js';
import { didYouMean } from '../document/suggest.js';
import { asBoolean, kindOf } from '../document/value.js';
import { toValue } from '../document/yaml.js';
import type { Definition, Layer, Raw } from '../vars/layer.js';
import type { Loader } from '../vars/loader.js';
import type { HostTable } from './table.js';

const SPACE_HINT = 'Check that no space is missing after "-" or ":".';

export interface Text extends Definition {
  /** As written, so that `1.30` and the password `012345` keep every digit. */
  readonly text: string;
  readonly at: Position;
}

/** One mapping in another tool's file. It notes which keys are read, so that no other is passed over in silence. */
export class Section {
  private readonly asked = new Set<string>();
  private readonly parts: Section[] = [];
  private readonly entries: MapNode['entries'];

  constructor(
    node: Node | undefined,
    private readonly path: string,
    private readonly loader: Loader,
    readonly at: Position,
  ) {
    this.entries = node?.kind === 'map' ? node.entries : new Map();
    if (node && node.kind !== 'map' && !isBlank(node)) this.wrongKind(path, 'a mapping', node);
  }

  keys(): string[] {
    return [...this.entries.keys()];
  }

  /** Accepts keys that only describe the file. */
  pass(...keys: string[]): void {
    for (const key of keys) this.asked.add(key);
  }

  private node(key: string): Node | undefined {
    this.asked.add(key);
    const node = this.entries.get(key)?.value;
    return node && !isBlank(node) ? node : undefined;
  }

  section(key: string): Section {
    return this.part(this.node(key), this.pathOf(key), this.entries.get(key)?.keyAt ?? this.at);
  }

  sections(key: string): Section[] {
    return this.items(key).map((node, index) => this.part(node, `${this.pathOf(key)}[${index}]`, node.at));
  }

  private part(node: Node | undefined, path: string, at: Position): Section {
    const part = new Section(node, path, this.loader, at);
    this.parts.push(part);
    return part;
  }

  /** Undefined if it is missing or empty, which these tools treat alike. */
  text(key: string): Text | undefined {
    const node = this.node(key);
    return node && this.asText(key, node);
  }

  texts(key: string): Text[] {
    return this.items(key).flatMap((node) => this.asText(key, node) ?? []);
  }

  /** Each entry of a mapping whose keys are the user's own. */
  pairs(key: string): [string, Text][] {
    const section = this.section(key);
    return [...section.entries].map(([name, { keyAt }]) => [
      name,
      section.text(name) ?? { raw: '', text: '', at: keyAt },
    ]);
  }

  flag(key: string): Definition | undefined {
    const given = this.text(key);
    const raw = given && asBoolean(given.text);
    if (given && raw === undefined) this.loader.problems.error(`${this.pathOf(key)} must be true or false`, given.at);
    return raw === undefined ? undefined : { raw, at: given?.at };
  }

  port(key: string): Definition | undefined {
    const given = this.text(key);
    if (!given || given.text === '0') return undefined;
    if (/^\d+$/.test(given.text) && Number(given.text) <= 65_535) return { raw: Number(given.text), at: given.at };
    this.loader.problems.error(`${this.pathOf(key)} must be a port from 1 to 65535`, given.at);
    return undefined;
  }

  /** Reports every key that was not read: a near miss as an error, and any other as a setting without effect. */
  finish(): void {
    const { problems } = this.loader;
    for (const [key, { keyAt, value }] of this.entries) {
      if (this.asked.has(key)) continue;
      const near = didYouMean(
        key,
        [...this.asked].filter((known) => !this.entries.has(known)),
      );
      if (/^-|:/.test(key)) problems.error(`a space is missing after "${key.startsWith('-') ? '-' : ':'}"`, keyAt);
      else if (near) problems.error(`${this.path || 'this file'} has no key "${key}"`, keyAt, near);
      else if (!isOff(value)) problems.warn(`tsplay does not act on "${key}"${this.path && ` in ${this.path}`}`, keyAt);
    }
    for (const part of this.parts) part.finish();
  }

  private items(key: string): readonly Node[] {
    const node = this.node(key);
    if (node && node.kind !== 'list') this.wrongKind(this.pathOf(key), 'a list', node);
    return node?.kind === 'list' ? node.items : [];
  }

  private asText(key: string, node: Node): Text | undefined {
    if (node.kind !== 'scalar') {
      this.wrongKind(this.pathOf(key), 'text', node);
      return undefined;
    }
    // These tools have no templates of this kind, so `{{` in a password is only text.
    const literal: ScalarNode = { ...node, value: node.text, tag: node.tag ?? 'unsafe' };
    return { raw: this.loader.raw(literal, 'jinja'), text: node.text, at: node.at };
  }

  private wrongKind(path: string, wanted: string, node: Node): void {
    this.loader.problems.error(`${path} must be ${wanted}, not ${kindOf(toValue(node))}`, node.at, SPACE_HINT);
  }

  private pathOf(key: string): string {
    return this.path ? `${this.path}.${key}` : key;
  }
}

function isBlank(node: Node): boolean {
  return node.kind === 'scalar' && (node.value === null || node.value === '');
}

/** Generated files list many features as empty or disabled. Not acting on those changes nothing. */
function isOff(node: Node): boolean {
  if (node.kind === 'scalar') return isBlank(node) || node.value === false;
  if (node.kind === 'list') return node.items.length === 0;
  return [...node.entries.values()].every((entry) => isOff(entry.value));
}

/** A layer of the variables that are given. */
export function layerOf(origin: string, vars: Readonly<Record<string, Definition | undefined>>): Layer {
  return { origin, vars: new Map(Object.entries(vars).flatMap(([name, given]) => (given ? [[name, given]] : []))) };
}

/** A mapping of the values that are given. */
export function dictOf(values: Readonly<Record<string, Definition | undefined>>): Record<string, Raw> {
  return Object.fromEntries([...layerOf('', values).vars].map(([name, { raw }]) => [name, raw]));
}

/** The groups that the bundled playbooks expect, under Kubespray's names. */
export function declareClusterGroups(table: HostTable): void {
  table.link('k8s_cluster', 'kube_control_plane');
  table.link('k8s_cluster', 'kube_node');
  table.group('etcd');
}
