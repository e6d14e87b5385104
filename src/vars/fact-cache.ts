import { lstatSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../document/read.js';
import { type Dict, isDict, type Value } from '../document/value.js';
import { fromJson, toJson } from '../template/filters/json.js';
import type { Resolver } from './resolver.js';

/** The `fact_caching_*` settings of an ansible.cfg. */
export interface FactCacheSettings {
  readonly folder: string;
  readonly prefix: string;
  /** 0 keeps facts for ever. */
  readonly seconds: number;
}

const FORMAT = 1;

/** Facts between runs, in one file for each host. The folder may be Ansible's too, whose own files are left alone. */
export class FactCache {
  private readonly known = new Map<string, Dict>();

  constructor(
    private readonly settings: FactCacheSettings,
    private readonly resolver: Resolver,
  ) {}

  /** Gives each host its saved facts, or with `flush` deletes them. Returns what went wrong. */
  load({ flush = false }: { flush?: boolean }): string[] {
    return [...new Set([...this.resolver.inventory.hosts(), 'localhost'])].flatMap((host) =>
      this.attempt('read', host, (file) => {
        if (flush) return rmSync(file, { force: true });
        const facts = this.read(file);
        if (!facts) return;
        this.resolver.setFacts(host, facts);
        this.known.set(host, facts);
      }),
    );
  }

  /** Writes the facts that the run has changed. The others keep their age. Returns what went wrong. */
  save(): string[] {
    return [...this.resolver.learnt].flatMap(([host, learnt]) => {
      const facts = Object.fromEntries([...learnt.facts].map(([name, { raw }]) => [name, raw as Value]));
      if (textOf(facts) === textOf(this.known.get(host) ?? {})) return [];
      return this.attempt('save', host, (file) => {
        if (learnt.facts.size === 0) return rmSync(file, { force: true });
        mkdirSync(this.settings.folder, { recursive: true });
        const draft = `${file}.${process.pid}`;
        writeFileSync(draft, textOf(facts), { mode: 0o600, flag: 'wx' });
        renameSync(draft, file);
      });
    });
  }

  private read(file: string): Dict | undefined {
    const stat = lstatSync(file, { throwIfNoEntry: false });
    const { seconds } = this.settings;
    if (!stat || (seconds > 0 && Date.now() - stat.mtimeMs > seconds * 1000)) return undefined;
    // The folder is often /tmp, and a fact can say how a host is reached.
    if (!stat.isFile() || stat.uid !== process.getuid?.()) throw new Error('it is not a file of this user');
    const saved = fromJson(readText(file)) as Value;
    if (!isDict(saved) || saved.format !== FORMAT || !isDict(saved.facts)) throw new Error('its format is unknown');
    return saved.facts;
  }

  private attempt(verb: string, host: string, act: (file: string) => void): string[] {
    const file = join(this.settings.folder, `${this.settings.prefix}tsplay-${encodeURIComponent(host)}.json`);
    try {
      act(file);
      return [];
    } catch (error) {
      return [`could not ${verb} the facts in ${file}: ${(error as Error).message}`];
    }
  }
}

function textOf(facts: Dict): string {
  return toJson({ format: FORMAT, facts }, { sortKeys: false, ensureAscii: true });
}
