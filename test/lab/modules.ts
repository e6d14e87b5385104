import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { Dict } from '../../src/document/value.js';
import { commandModules } from '../../src/modules/commands/index.js';
import type { Result } from '../../src/modules/module.js';
import { systemModules } from '../../src/modules/system/index.js';
import { connect } from '../../src/transport/connect.js';
import type { Connection } from '../../src/transport/connection.js';
import { sh } from '../../src/transport/script.js';
import { type ModuleOptions, type ModuleRun, runModule } from '../support/module.js';
import { type Guest, Lab } from './lab.js';

/** One blank guest on which single modules are run, without a playbook. */
export class ModuleBench {
  private constructor(
    readonly lab: Lab,
    readonly guest: Guest,
    private readonly connection: Connection,
  ) {}

  static async start(): Promise<ModuleBench> {
    const lab = await Lab.start({ guests: ['node1'] });
    const guest = lab.guest('node1');
    lab.inventory({ groups: { nodes: ['node1'] } });
    const target = {
      kind: 'ssh',
      address: '127.0.0.1',
      port: guest.ports.ssh,
      user: 'root',
      privateKeyFile: lab.keyFile,
      sshArgs: `-o UserKnownHostsFile='${join(lab.folder, 'known_hosts')}'`,
      connectTimeoutMs: 120_000,
    } as const;
    return new ModuleBench(lab, guest, connect(target, { warn: () => {} }));
  }

  run(name: string, args: Dict, options: ModuleOptions = {}): Promise<ModuleRun> {
    const module = [...commandModules, ...systemModules].find((one) =>
      [one.name, ...(one.aliases ?? [])].includes(name),
    );
    if (!module) throw new Error(`There is no module ${name}`);
    return runModule(module, args, {
      connection: this.connection,
      context: { stateFolder: sh`/var/lib/tsplay` },
      ...options,
    });
  }

  /** The result of a run that must succeed. */
  async apply(name: string, args: Dict): Promise<Result> {
    const { result } = await this.run(name, args);
    expect(result.failed, `${name}: ${result.msg}`).toBeFalsy();
    return result;
  }

  /** The message of a run that must fail. */
  async failure(name: string, args: Dict): Promise<string> {
    const { result } = await this.run(name, args);
    expect(result.failed, `${name} did not fail`).toBe(true);
    return String(result.msg);
  }

  /**
   * Shows that --check foresees a change and makes none, that a run makes `observe` print `expected`, and that a
   * second run is a single probe. Gives the result of the first run.
   */
  async converges(name: string, args: Dict, observe: string, expected: string | RegExp): Promise<Result> {
    const look = async (): Promise<string> => (await this.guest.attempt(observe)).stdout.trim();
    const before = await look();
    const check = await this.run(name, args, { check: true, diff: true });
    expect(check.result, `--check: ${check.result.msg}`).toMatchObject({ changed: true });
    expect(
      check.diffs.some((diff) => diff.before !== diff.after),
      'the diff is empty',
    ).toBe(true);
    expect(await look(), '--check changed the host').toBe(before);

    const first = await this.apply(name, args);
    expect(first.changed).toBe(true);
    if (typeof expected === 'string') expect(await look()).toBe(expected);
    else expect(await look()).toMatch(expected);
    await this.unchanged(name, args);
    return first;
  }

  async unchanged(name: string, args: Dict): Promise<void> {
    const { result, probes, runs } = await this.run(name, args);
    expect({ failed: result.failed && result.msg, changed: result.changed, probes, runs }).toEqual({
      changed: false,
      probes: 1,
      runs: 0,
    });
  }

  async unpack(archive: string): Promise<void> {
    await this.guest.sh('tar -x --keep-directory-symlink -C / && ldconfig', readFileSync(archive));
  }

  async stop(): Promise<void> {
    await this.connection.close();
    await this.lab.stop();
  }
}
