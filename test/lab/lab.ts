import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { parse, stringify } from 'yaml';
import { artifacts } from './build/artifacts.js';
import { cached } from './build/cache.js';
import { debian } from './build/debian.js';
import { disk, keys } from './build/disk.js';
import { images } from './build/images.js';
import { kubernetes, VERSIONS } from './build/releases.js';
import type { System } from './build/systems.js';
import { installTools } from './build/tools.js';
import { ControlPlane } from './control-plane.js';
import { addressOf, GUEST_NAMES, Guest, type GuestName, numberOf } from './guest.js';
import { attempt, freePort, type Outcome, run } from './process.js';
import { HARDWARE, KERNEL_OPTIONS, Machine } from './qemu.js';
import { REGISTRIES, Registry } from './registry.js';
import { Switch } from './switch.js';
import { checkout, install, type Mutations, parseRun, type Run } from './tsplay.js';

export { VERSIONS } from './build/releases.js';
export type { Guest, GuestName } from './guest.js';
export { waitFor } from './process.js';
export { CREDENTIALS, REGISTRIES } from './registry.js';
export type { Run } from './tsplay.js';

export const stateRoot = join(checkout, '.lab');

/** Adds a line to .lab/tsplay.log. */
export function log(line: string): void {
  appendFileSync(join(stateRoot, 'tsplay.log'), `${new Date().toISOString().slice(11, 19)} ${line}\n`);
}

const CONTROL_PLANE = 'control-plane';

type Vars = Record<string, unknown>;

/** Guests in a state that is reached once, saved with their memory, and restored in seconds from then on. */
export interface Snapshot {
  name: string;
  guests: GuestName[];
  /** Where `prepare` starts from; blank guests otherwise. */
  from?: Snapshot;
  /** All that shapes the result: the snapshot is made again when this changes. */
  recipe: unknown;
  prepare(lab: Lab): Promise<void>;
}

export interface LabOptions {
  snapshot?: Snapshot;
  /** Blank guests, besides those of the snapshot. */
  guests?: GuestName[];
}

export interface InventoryOptions {
  groups: Record<string, GuestName[]>;
  /** Laid over `lab.vars`. An undefined value removes the variable. */
  vars?: Vars;
  hostVars?: Partial<Record<GuestName, Vars>>;
}

export interface TsplayOptions {
  mutate?: Mutations;
  env?: Record<string, string>;
  /** Sees each line of output as it comes. */
  onLine?: (line: string) => void;
}

/** Guests, the network between them and their registries. See docs/lab.md. */
export class Lab {
  private readonly running = new Map<GuestName, Guest>();
  private readonly network = new Switch();
  private program?: Promise<string[]>;
  /** The variables that every inventory starts with. */
  vars: Vars = {};

  private constructor(
    /** This run's files, and tsplay's working folder. Removed by `stop`. */
    readonly folder: string,
    readonly registries: Record<keyof typeof REGISTRIES, Registry>,
    /** Runs only if the snapshot has one. */
    readonly controlPlane: ControlPlane,
    private readonly keys: string,
  ) {}

  /** Installs and builds whatever is missing for such a lab. */
  static async build({ snapshot, guests = [] }: LabOptions): Promise<void> {
    await installTools();
    const blanks = guests.filter((name) => !snapshot?.guests.includes(name));
    await Promise.all([
      artifacts(),
      images(),
      snapshot && Lab.saved(snapshot),
      ...blanks.map((name) => Lab.blank(name)),
    ]);
  }

  static async start({ snapshot, guests = [] }: LabOptions): Promise<Lab> {
    await Lab.build({ snapshot, guests });
    const extra = guests.filter((name) => !snapshot?.guests.includes(name));
    const saved = snapshot && (await Lab.saved(snapshot));
    const lab = await Lab.empty();
    return lab.orStop(async () => {
      lab.vars = {
        kubeconfig_file: join(lab.folder, 'admin.conf'),
        artifact_dir: await artifacts(),
        kubernetes_version: VERSIONS.kubernetes,
        containerd_version: VERSIONS.containerd,
        runc_version: VERSIONS.runc,
        cni_plugins_version: VERSIONS.cniPlugins,
        containerd_sandbox_image: `${REGISTRIES.main}/pause:3.10.1`,
        registries: [await lab.registries.main.serve({ ca: 'first' })],
      };
      if (saved && existsSync(join(saved, CONTROL_PLANE))) {
        cpSync(join(saved, CONTROL_PLANE), lab.controlPlane.folder, { recursive: true });
      }
      await Promise.all([
        lab.controlPlane.exists && lab.controlPlane.start(),
        ...(snapshot?.guests ?? []).map((name) => lab.launch(name, saved)),
        ...extra.map(async (name) => lab.launch(name, await Lab.blank(name))),
      ]);
      await Promise.all(lab.guests.map((guest) => guest.resume()));
      // The relay's connections ended with the saved lab, and a kubelet would take a minute to notice.
      if (lab.controlPlane.exists) await lab.guest('node1').attempt('systemctl try-restart api-relay.service');
      return lab;
    });
  }

  get guests(): Guest[] {
    return GUEST_NAMES.flatMap((name) => this.running.get(name) ?? []);
  }

  guest(name: GuestName): Guest {
    const guest = this.running.get(name);
    if (!guest) throw new Error(`${name} is not in this lab`);
    return guest;
  }

  /** Starts one more blank guest, or wipes a running one. Write the inventory afterwards. */
  async addBlank(name: GuestName, system?: System): Promise<Guest> {
    await this.remove(name);
    const guest = await this.launch(name, await Lab.blank(name, system), system);
    await guest.resume();
    return guest;
  }

  /** Powers a guest off, and forgets it. */
  async remove(name: GuestName): Promise<void> {
    await this.running.get(name)?.powerOff();
    this.running.delete(name);
  }

  /** Writes a file in the lab's folder, and returns its path. */
  file(name: string, content: string): string {
    const path = join(this.folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return path;
  }

  /** Writes the inventory that `tsplay` uses from now on, and returns its path. */
  inventory({ groups, vars, hostVars = {} }: InventoryOptions): string {
    const hostKey = readFileSync(join(this.keys, 'host_key.pub'), 'utf8');
    const knownHosts = this.file(
      'known_hosts',
      this.guests.map((g) => `[127.0.0.1]:${g.ports.ssh} ${hostKey}`).join(''),
    );
    const host = (name: GuestName): Vars => ({
      ansible_host: '127.0.0.1',
      ansible_port: this.guest(name).ports.ssh,
      ip: addressOf(name),
      ...hostVars[name],
    });
    const each = (names: GuestName[], value: (name: GuestName) => Vars): Vars =>
      Object.fromEntries(names.map((name) => [name, value(name)]));
    const all = {
      hosts: each(Object.values(groups).flat(), host),
      children: Object.fromEntries(
        Object.entries(groups).map(([group, names]) => [group, { hosts: each(names, () => ({})) }]),
      ),
      vars: {
        ansible_user: 'root',
        ansible_ssh_private_key_file: this.keyFile,
        // The emulated processor has no AES instructions.
        ansible_ssh_common_args: `-o UserKnownHostsFile='${knownHosts}' -o Ciphers=chacha20-poly1305@openssh.com`,
        ansible_timeout: 120,
        kubernetes_api_timeout: 120,
        ...this.vars,
        ...vars,
      },
    };
    return this.file('inventory.yaml', stringify({ all }, { version: '1.1', aliasDuplicateObjects: false }));
  }

  get keyFile(): string {
    return join(this.keys, 'id_ed25519');
  }

  /** The command that runs this lab's own build of tsplay. */
  command(mutate?: Mutations): Promise<string[]> {
    if (mutate) return install(mkdtempSync(join(this.folder, 'mutant-')), mutate);
    this.program ??= install(join(this.folder, 'tsplay'));
    return this.program;
  }

  /** Runs `tsplay run ARGS --output json` on the inventory. Every line also goes to .lab/tsplay.log. */
  async tsplay(args: string[], { mutate, env, onLine }: TsplayOptions = {}): Promise<Run> {
    const inventory = args.includes('-i') ? [] : ['-i', 'inventory.yaml'];
    log(`tsplay run ${args.join(' ')}`);
    const outcome = await attempt([...(await this.command(mutate)), 'run', ...args, ...inventory, '--output', 'json'], {
      cwd: this.folder,
      env,
      onLine: (line) => {
        log(line);
        onLine?.(line);
      },
    });
    log(`exit ${outcome.code} ${outcome.stderr}`);
    return parseRun(outcome);
  }

  /** Runs `tsplay ARGS` in the lab's folder, for the output that a person reads. */
  async typed(args: string[]): Promise<Outcome> {
    log(`tsplay ${args.join(' ')}`);
    return attempt([...(await this.command()), ...args], { cwd: this.folder, onLine: log });
  }

  /** Like `tsplay`, but throws unless the run succeeds. */
  async apply(args: string[], options?: TsplayOptions): Promise<Run> {
    const result = await this.tsplay(args, options);
    if (result.code !== 0)
      throw new Error(`tsplay run ${args.join(' ')} exited with ${result.code}\n${result.problems}`);
    return result;
  }

  /** Writes a kubeconfig that reaches a guest's API server, by default the first's, from this machine, and returns its path. */
  async kubeconfig(name?: GuestName): Promise<string> {
    if (this.controlPlane.exists) return this.controlPlane.kubeconfig('admin');
    const guest = name ? this.guest(name) : (this.guests[0] as Guest);
    const file = `kubeconfig-${guest.ports.api}`;
    if (existsSync(join(this.folder, file))) return join(this.folder, file);
    const config = parse(await guest.sh('cat /etc/kubernetes/admin.conf'));
    const server = `https://127.0.0.1:${guest.ports.api}`;
    Object.assign(config.clusters[0].cluster, { server, 'tls-server-name': 'kubernetes' });
    return this.file(file, stringify(config));
  }

  /** Runs kubectl on this machine, where it is fast, and returns its trimmed output or throws. */
  async kubectl(args: string[], { input, via }: { input?: string; via?: GuestName } = {}): Promise<string> {
    const program = join(await kubernetes(VERSIONS.kubernetes), 'kubectl');
    const env = { KUBECONFIG: await this.kubeconfig(via), KUBECACHEDIR: join(this.folder, 'kubectl') };
    return run([program, ...args], { input, env });
  }

  async stop(): Promise<void> {
    await Promise.all([
      ...this.guests.map((g) => g.powerOff()),
      ...Object.values(this.registries).map((r) => r.stop()),
    ]);
    await this.controlPlane.stop();
    rmSync(this.folder, { recursive: true, force: true });
  }

  private static async empty(): Promise<Lab> {
    mkdirSync(stateRoot, { recursive: true });
    const folder = mkdtempSync(join(stateRoot, 'run-'));
    const registry = async (host: string): Promise<Registry> => new Registry(host, await freePort(), folder);
    const { main, second, third } = REGISTRIES;
    const registries = { main: await registry(main), second: await registry(second), third: await registry(third) };
    return new Lab(folder, registries, new ControlPlane(join(folder, CONTROL_PLANE), await freePort()), await keys());
  }

  private static async blank(name: GuestName, system?: System): Promise<string> {
    const qemu = await run(['qemu-system-x86_64', '--version']);
    return cached(`blank-${name}`, [await disk(system), qemu, HARDWARE, KERNEL_OPTIONS], async (folder) => {
      const lab = await Lab.empty();
      await lab.orStop(async () => {
        const guest = await lab.launch(name, undefined, system);
        await guest.resume();
        await guest.sh('systemctl is-system-running --wait || true; apt-get -qq update');
        await lab.saveAndStop(folder);
      });
    });
  }

  private static async saved({ name, guests, from, recipe, prepare }: Snapshot): Promise<string> {
    const blanks = guests.filter((guest) => !from?.guests.includes(guest));
    const sources = await Promise.all([
      artifacts(),
      from && Lab.saved(from),
      ...blanks.map((guest) => Lab.blank(guest)),
    ]);
    // kubeadm's certificates last a year, so a snapshot serves only in the year it was made.
    return cached(name, [sources, recipe, new Date().getUTCFullYear()], async (folder) => {
      const lab = await Lab.start({ snapshot: from, guests });
      await lab.orStop(async () => {
        await prepare(lab);
        await lab.saveAndStop(folder);
      });
    });
  }

  private async saveAndStop(folder: string): Promise<void> {
    await Promise.all(this.guests.map((guest) => guest.sh('sync').then(() => guest.disconnect())));
    await Promise.all(this.guests.map((guest) => guest.pause()));
    await Promise.all(this.guests.map((guest) => guest.machine.save(join(folder, guest.name))));
    await this.controlPlane.stop();
    if (this.controlPlane.exists) cpSync(this.controlPlane.folder, join(folder, CONTROL_PLANE), { recursive: true });
    await this.stop();
  }

  private async orStop<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      await this.stop();
      throw error;
    }
  }

  private async launch(name: GuestName, snapshotFolder?: string, system?: System): Promise<Guest> {
    const ports = { ssh: await freePort(), api: await freePort() };
    const netcat = `'${join(await debian(), 'files/bin/busybox')}' nc`;
    const machine = await Machine.start({
      number: numberOf(name),
      address: addressOf(name),
      isArm64: system === 'debian13-arm64',
      image: await disk(system),
      files: join(this.folder, name),
      saved: snapshotFolder && join(snapshotFolder, name),
      forwards: [
        `hostfwd=tcp:127.0.0.1:${ports.ssh}-10.0.2.15:22`,
        `hostfwd=tcp:127.0.0.1:${ports.api}-10.0.2.15:6443`,
        `guestfwd=tcp:10.0.2.100:6443-cmd:${netcat} 127.0.0.1 ${this.controlPlane.port}`,
        ...Object.values(this.registries).map(
          ({ host, localPort }) => `guestfwd=tcp:10.0.2.100:${host.split(':')[1]}-cmd:${netcat} 127.0.0.1 ${localPort}`,
        ),
      ],
    });
    this.network.plug(machine.cable);
    const guest = new Guest(name, machine, ports, this.keyFile);
    this.running.set(name, guest);
    return guest;
  }
}
