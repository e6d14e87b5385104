import type { Position } from '../../document/diagnostic.js';
import type { MapNode, Node, ScalarNode } from '../../document/node.js';
import { didYouMean } from '../../document/suggest.js';
import type { Unheeded } from '../../document/unheeded.js';
import { asBoolean, kindOf, type Value } from '../../document/value.js';
import { toValue } from '../../document/yaml.js';
import type { Definition, Layer, Raw } from '../../vars/layer.js';
import type { Loader } from '../../vars/loader.js';
import type { HostTable } from '../table.js';
import { combined, type Field, type Form, isAmong, nested, isBlank as saysNothing } from './forms.js';

const SPACE_HINT = 'Check that no space is missing after "-" or ":".';

export interface Text extends Definition {
  /** As written, so that `1.30` and the password `012345` keep every digit. */
  readonly text: string;
  readonly at: Position;
}

export interface Taken<T extends Value = Value> extends Definition {
  readonly raw: T;
  readonly at: Position;
}

/** What the sections of one file share. */
interface ClusterFile {
  readonly loader: Loader;
  /** Adds to the warning about settings that have no effect. */
  leave(setting: Omit<Unheeded, 'tool'>): void;
}

/**
 * One mapping in another tool's file. It notes which keys are read, so that no other is passed over in silence.
 * What names the hosts and the cluster is read strictly: a wrong kind or a near miss is an error. The rest is read with
 * `take`, and what that cannot use is named in the warning.
 */
export class Section {
  private readonly asked = new Set<string>();
  private readonly taken = new Set<string>();
  /** The tool's own keys that are not translated, with the reason if they are at other times. */
  private readonly known = new Map<string, string>();
  private readonly parts = new Map<string, Section>();
  private readonly entries: MapNode['entries'];
  private readonly loader: Loader;

  constructor(
    node: Node | undefined,
    readonly path: string,
    readonly file: ClusterFile,
    readonly at: Position,
    private readonly isStrict: boolean,
  ) {
    this.loader = file.loader;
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

  /** Keys of the tool that are no slip, however near they are to one that is read. */
  knows(...keys: string[]): void {
    for (const key of keys) this.known.set(key, '');
  }

  /** A key as it is written, for the caller to account for. */
  node(key: string): Node | undefined {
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

  /** A value that decides how another is read. Looking does not count as acting on it. */
  peek(key: string, inner: string): Value | undefined {
    const node = this.entries.get(key)?.value;
    const found = node?.kind === 'map' ? node.entries.get(inner)?.value : undefined;
    return found && toValue(found);
  }

  private part(node: Node | undefined, path: string, at: Position, isStrict: boolean = true): Section {
    const part = this.parts.get(path) ?? new Section(node, path, this.file, at, isStrict);
    this.parts.set(path, part);
    return part;
  }

  /**
   * The value at a dotted path, whose keys may be in any case, as they may for Go. It is undefined if it is empty or
   * among `usual`, and also if it has not the form; then the warning names it.
   */
  take<T extends Value>(path: string, form: Form<T>, ...usual: Value[]): Taken<T> | undefined {
    const [first = '', ...rest] = path.split('.');
    const key = this.entries.has(first)
      ? first
      : this.keys().find((each) => each.toLowerCase() === first.toLowerCase());
    const { keyAt, value: node } = (key !== undefined && this.entries.get(key)) || {};
    if (key === undefined || !keyAt || !node) return undefined;
    this.knows(key);
    if (rest.length > 0) {
      if (node.kind !== 'map' || (isOff(node) && !this.parts.has(this.pathOf(key)))) return undefined;
      this.taken.add(key);
      return this.part(node, this.pathOf(key), keyAt, false).take(rest.join('.'), form, ...usual);
    }
    const written = toValue(node);
    const isUsual = saysNothing(written) || isAmong(written, usual);
    const why = isUsual ? '' : objectionTo(node);
    const value = isUsual || why ? undefined : form(written);
    if (isUsual || value !== undefined) this.taken.add(key);
    else this.known.set(key, why);
    return value === undefined ? undefined : { raw: value, at: keyAt };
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

  /** Reports every key that was not read: a slip as an error, and any other as a setting without effect. */
  finish(): void {
    for (const [key, { keyAt, value }] of this.entries) {
      if (this.asked.has(key) || this.taken.has(key) || this.isSlip(key, keyAt) || isOff(value)) continue;
      this.file.leave({ name: this.pathOf(key), at: keyAt, why: this.known.get(key) });
    }
    for (const part of this.parts.values()) part.finish();
  }

  private isSlip(key: string, at: Position): boolean {
    if (!this.isStrict || this.known.has(key)) return false;
    const { problems } = this.loader;
    const near = didYouMean(
      key,
      [...this.asked].filter((each) => !this.entries.has(each)),
    );
    if (/^-|:/.test(key)) problems.error(`a space is missing after "${key.startsWith('-') ? '-' : ':'}"`, at);
    else if (near) problems.error(`${this.path || 'this file'} has no key "${key}"`, at, near);
    else return false;
    return true;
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

/** Generated files list many features as empty or not enabled. Not acting on those changes nothing. */
function isOff(node: Node): boolean {
  if (node.kind !== 'map') return saysNothing(toValue(node));
  const enabled = node.entries.get('enabled')?.value;
  return enabled
    ? asBoolean(toValue(enabled)) === false
    : [...node.entries.values()].every(({ value }) => isOff(value));
}

function objectionTo(node: Node): string {
  if (node.kind === 'scalar')
    return node.tag === 'vault' ? 'it is a vault' : node.text.includes('{{') ? 'it is a template' : '';
  const parts = node.kind === 'list' ? node.items : [...node.entries.values()].map(({ value }) => value);
  return parts.map(objectionTo).find(Boolean) ?? '';
}

/** The settings that a table's lines make. A line with nowhere to go only gives the values that need no warning. */
export function settingsFrom(section: Section, fields: readonly Field[]): Record<string, Taken> {
  const settings: Record<string, Taken> = {};
  for (const [from, to, form, ...usual] of fields) {
    const found = section.take(from, form, ...usual);
    const [name = '', ...keys] = to.split('.');
    if (found && name)
      settings[name] = {
        raw: combined(settings[name]?.raw, nested(keys, found.raw)),
        at: settings[name]?.at ?? found.at,
      };
  }
  return settings;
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
