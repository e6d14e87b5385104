import { closeSync, openSync, readdirSync, readSync, type Stats, statSync } from 'node:fs';
import { extname, join } from 'node:path';
import { decode } from '../document/bytes.js';
import { type Diagnostic, InputError, inputError, type Position, Problems } from '../document/diagnostic.js';
import type { Node } from '../document/node.js';
import { decodeText, fileError, readBytes, refuseDamaged, rememberSource } from '../document/read.js';
import { kindOf, put } from '../document/value.js';
import { type Duplicates, parseYaml, toValue } from '../document/yaml.js';
import { isTemplate } from '../template/compile.js';
import { requirePlugin } from '../template/plugins.js';
import { Fault } from '../template/source.js';
import type { Dialect, Plugins, Template, UnknownName } from '../template/template.js';
import { TemplatedText, VaultText } from './deferred.js';
import type { Definition, Layer, Raw, RawDict } from './layer.js';
import type { Secrets } from './secrets.js';
import { decrypt, encrypt, holdsVault, LockedError, VAULT_HEAD, type VaultKeys } from './vault.js';

export const VARS_EXTENSIONS: readonly string[] = ['', '.yml', '.yaml', '.json'];
const MAX_FOLDER_DEPTH = 20;
/** Files that each bring in the next one twice would otherwise keep a load going for ever. */
const MAX_READS = 20_000;

/** Reads the user's files: decrypts them, parses them and turns their values into variables. */
export class Loader {
  readonly problems: Problems;
  readonly secrets: Secrets;
  readonly plugins?: Plugins;
  /** The files that could not be parsed, and why. What they would have declared is missing from all else. */
  readonly brokenFiles = new Map<string, Diagnostic[]>();
  private readonly duplicates?: Duplicates;
  private readonly keys: VaultKeys;
  private readonly missedPlugins: UnknownName[] = [];
  private readonly vaultFiles = new Set<string>();
  private readonly vaultValues: VaultText[] = [];
  private readsLeft = Number.POSITIVE_INFINITY;
  private firstLock?: LockedError;
  private readonly decrypted = new Map<string, Buffer>();
  /** An alias shares its anchor's node, so each list and mapping is converted once. */
  private readonly converted = { handlebars: new WeakMap<Node, Raw>(), jinja: new WeakMap<Node, Raw>() };

  constructor({
    problems,
    secrets,
    vault = [],
    plugins,
    duplicates,
  }: { problems: Problems; secrets: Secrets; vault?: VaultKeys; plugins?: Plugins; duplicates?: Duplicates }) {
    this.duplicates = duplicates;
    this.plugins = plugins;
    this.problems = problems;
    this.secrets = secrets;
    this.keys = vault;
  }

  /** The text of a file that declares things, decrypted and with plain line endings. */
  source(file: string, at?: Position): string {
    const bytes = readBytes(file, at);
    const text = decodeText(bytes, file);
    if (!holdsVault(bytes)) {
      rememberSource(file, text);
      return text;
    }
    // Not remembered, so that no diagnostic can quote it.
    this.vaultFiles.add(file);
    return decodeText(this.open(text, file), file);
  }

  /** Reports the filters, tests and lookups of a template that are neither built in nor plugins. */
  checkPlugins<T extends Template | undefined>(template: T): T {
    for (const unknown of template?.unknown ?? []) {
      const fault = this.pluginFault(unknown);
      if (!fault) continue;
      this.problems.error(fault.message, unknown.at, fault.fix);
      this.missedPlugins.push(unknown);
    }
    return template;
  }

  /** Takes back the reports about plugins that a role, loaded since, has brought. */
  recheckPlugins(): void {
    for (const unknown of this.missedPlugins.splice(0))
      if (!this.pluginFault(unknown)) this.problems.retract(unknown.at);
  }

  pluginFault(unknown: UnknownName): Fault | undefined {
    try {
      return void requirePlugin(unknown, this.plugins);
    } catch (error) {
      if (error instanceof Fault) return error;
      throw error;
    }
  }

  isVaultText(text: string): boolean {
    return this.vaultValues.some((value) => value.hasGiven(text));
  }

  /** Whether a file that has been read was encrypted as a whole. */
  isVaultFile(file: string): boolean {
    return this.vaultFiles.has(file);
  }

  /** The documents in a text, or undefined if it is broken. */
  documents(text: string, file: string): Node[] | undefined {
    const found = new Problems();
    const documents = parseYaml(text, file, found, this.duplicates);
    for (const diagnostic of found.all) this.problems.add(diagnostic);
    if (!found.failed || documents.length > 0) return documents;
    this.brokenFiles.set(file, found.all.slice(-1));
    return undefined;
  }

  /** Loads a playbook, or a part of one, within the limit on files. */
  withinLimit<T>(load: () => T): T {
    if (Number.isFinite(this.readsLeft)) return load();
    this.readsLeft = MAX_READS;
    try {
      return load();
    } finally {
      this.readsLeft = Number.POSITIVE_INFINITY;
    }
  }

  /** A file of one document; a null scalar if it is empty, and undefined if it cannot be read. */
  yaml(file: string, at?: Position): Node | undefined {
    if (--this.readsLeft < 0) {
      const message = `imports, includes and roles bring in more than ${MAX_READS.toLocaleString('en')} files`;
      if (this.readsLeft === -1)
        this.problems.error(message, at, 'Look for files that each bring in the next more than once.');
      return undefined;
    }
    const documents = this.problems.attempt(() => this.documents(this.source(file, at), file));
    if (!documents) return undefined;
    const [first, second] = documents;
    if (second) {
      this.problems.error('this file must hold one YAML document', second.at, 'Remove the "---" above this line.');
    }
    return first ?? { kind: 'scalar', value: null, text: '', at: { file, line: 1, column: 1 } };
  }

  /** A file's text as it is, line endings included, for templates and lookups. A vault is decrypted. */
  text(path: string): string {
    return decode(this.decryptFile(path) ?? readBytes(path));
  }

  /** The plain bytes of a vault, and undefined for any other file. */
  decryptFile(path: string): Buffer | undefined {
    if (!startsAsVault(path)) return undefined;
    const plain = this.open(decodeText(readBytes(path), path), path);
    this.secrets.add(decode(plain));
    return plain;
  }

  /** A text as a vault, under the first password that was given. Undefined if none was. */
  seal(text: string): string | undefined {
    return this.keys[0] && encrypt(Buffer.from(text), this.keys[0]);
  }

  private open(text: string, file: string): Buffer {
    const plain = this.decrypted.get(text) ?? decrypt(text, this.keys, { file, line: 1, column: 1 }).plain;
    this.decrypted.set(text, plain);
    return plain;
  }

  /**
   * Reports a password that opens nothing read so far. One that opens something may be right for this run, so other
   * vaults fail only if they are used.
   */
  checkVaultPassword(): void {
    if (this.keys.length === 0 || this.decrypted.size > 0) return;
    let first: InputError | undefined = this.firstLock;
    for (const value of this.vaultValues) {
      try {
        value.resolve();
        return;
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        first ??= error;
      }
    }
    for (const diagnostic of first?.diagnostics ?? []) this.problems.add(diagnostic);
  }

  raw(node: Node, dialect: Dialect): Raw {
    if (node.kind === 'scalar') {
      const { value, tag, at } = node;
      if (tag === 'vault') {
        const secret = new VaultText(node.text, at, this.keys, this.secrets);
        this.vaultValues.push(secret);
        return secret;
      }
      if (typeof value === 'string' && tag !== 'unsafe') return this.rawText(value, dialect, at);
      refuseDamaged(node.text, at);
      if (value !== null && typeof value !== 'boolean' && this.isVaultFile(at.file)) this.secrets.add(String(value));
      return value;
    }
    let raw = this.converted[dialect].get(node);
    if (raw !== undefined) return raw;
    if (node.kind === 'list') raw = node.items.map((item) => this.raw(item, dialect));
    else {
      const dict: RawDict = {};
      for (const [key, entry] of node.entries) put(dict, key, this.raw(entry.value, dialect));
      raw = dict;
    }
    this.converted[dialect].set(node, raw);
    return raw;
  }

  rawText(text: string, dialect: Dialect, at: Position): Raw {
    refuseDamaged(text, at);
    const secrets = this.isVaultFile(at.file) ? this.secrets : undefined;
    secrets?.add(text);
    return isTemplate(text, dialect) ? new TemplatedText(text, at, dialect, secrets) : text;
  }

  /** The variables in a mapping. An empty value declares none. */
  layer(origin: string, node: Node, dialect: Dialect): Layer {
    const vars = new Map<string, Definition>();
    if (node.kind === 'map') {
      for (const [name, { keyAt, value }] of node.entries) {
        if (this.checkName(name, keyAt)) vars.set(name, { raw: this.raw(value, dialect), at: keyAt });
      }
    } else if (node.kind === 'list' || node.value !== null) {
      const fix = 'Write each as "name: value", with a space after the colon.';
      this.problems.error(`${origin} must be a mapping of variables, not ${kindOf(toValue(node))}`, node.at, fix);
    }
    for (const [name, { raw }] of vars) this.secrets.addDeclared(name, raw);
    return { origin, vars };
  }

  checkName(name: string, at: Position): boolean {
    if (/^[A-Za-z_]\w*$/.test(name)) return true;
    const fix = 'A name holds letters, digits and underscores, and does not start with a digit.';
    this.problems.error(`"${name}" is not a valid variable name`, at, fix);
    return false;
  }

  /**
   * One layer for a file, or one for each variables file in a folder and its subfolders, in name order. With
   * `maybeUnused`, a vault that no password opens gives a layer that fails when it is read: it may be for other hosts.
   */
  varsPath(origin: string, path: string, dialect: Dialect, { maybeUnused = false } = {}): Layer[] {
    return (this.problems.attempt(() => varsFiles(path, 0)) ?? []).flatMap((file) => {
      const locked = maybeUnused ? this.lockOn(file) : undefined;
      if (locked) return [lockedLayer(origin, locked)];
      const node = this.yaml(file);
      return node ? [this.layer(origin, node, dialect)] : [];
    });
  }

  private lockOn(file: string): LockedError | undefined {
    try {
      if (startsAsVault(file)) this.source(file);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      if (!(error instanceof LockedError)) return undefined;
      this.firstLock ??= error;
      return error;
    }
    return undefined;
  }
}

function lockedLayer(origin: string, error: LockedError): Layer {
  return {
    origin,
    get vars(): never {
      throw error;
    },
  };
}

/** What is at a path, following links; undefined if nothing is. */
export function statPath(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (['ENOTDIR', 'ENAMETOOLONG'].includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw fileError('read', path, error);
  }
}

/** The names in a folder, sorted, without hidden files and editors' backups. */
export function listFolder(folder: string): string[] {
  try {
    return readdirSync(folder)
      .filter((name) => !name.startsWith('.') && !name.endsWith('~'))
      .sort();
  } catch (error) {
    throw fileError('read', folder, error);
  }
}

function varsFiles(path: string, depth: number): string[] {
  if (!statPath(path)?.isDirectory()) return [path];
  if (depth > MAX_FOLDER_DEPTH) throw inputError(`${path} is more than ${MAX_FOLDER_DEPTH} folders deep`);
  return listFolder(path)
    .filter((name) => VARS_EXTENSIONS.includes(extname(name)))
    .flatMap((name) => varsFiles(join(path, name), depth + 1));
}

/** Looks only at the first bytes, since the file may be a large one on its way to a host. */
function startsAsVault(path: string): boolean {
  const head = Buffer.alloc(VAULT_HEAD);
  try {
    const descriptor = openSync(path, 'r');
    try {
      readSync(descriptor, head);
    } finally {
      closeSync(descriptor);
    }
  } catch (error) {
    throw fileError('read', path, error);
  }
  return holdsVault(head);
}
