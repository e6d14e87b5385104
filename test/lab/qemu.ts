import type { ChildProcess } from 'node:child_process';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Duplex, Readable } from 'node:stream';
import { kill, run, spawnSession, waitFor } from './process.js';

const KVM = process.env.TSPLAY_LAB_KVM === '1';

/** Saved memory fits only the machine that it was saved on, so this is part of every snapshot's recipe. */
export const HARDWARE = [
  ...(KVM ? ['-accel', 'kvm', '-cpu', 'host'] : ['-accel', 'tcg,tb-size=1024', '-cpu', 'qemu64']),
  // One processor: emulating several makes every atomic instruction and barrier dearer.
  ...['-machine', 'pc-i440fx-6.2,usb=off,vmport=off', '-smp', '1', '-m', '2048', '-nodefaults', '-display', 'none'],
  ...['-device', 'virtio-blk-pci,drive=disk', '-device', 'virtio-rng-pci'],
];

const ARM64_HARDWARE = [
  ...['-accel', 'tcg,tb-size=1024', '-machine', 'virt', '-cpu', 'cortex-a72', '-m', '2048', '-nodefaults'],
  ...['-display', 'none', '-device', 'virtio-blk-pci,drive=disk', '-device', 'virtio-rng-pci'],
];

// norandmaps lets QEMU reuse the code that it has translated each time a program starts again.
export const KERNEL_OPTIONS =
  'console=ttyS0 quiet mitigations=off nokaslr norandmaps audit=0 apparmor=0 init_on_alloc=0 nowatchdog ' +
  'tsc=reliable no_timer_check cryptomgr.notests net.ifnames=0 reboot=t panic=-1';

export interface MachineOptions {
  /** From 1; sets its MAC addresses and UUID. */
  number: number;
  address: string;
  isArm64: boolean;
  /** Holds kernel, initrd and disk.raw. */
  image: string;
  /** The start of the names of its files: the disk overlay and the console log. */
  files: string;
  /** The start of the names of the files that `save` wrote. Without it the machine boots. */
  saved?: string;
  /** Options of QEMU's user network, which otherwise lets nothing in or out. */
  forwards: string[];
}

const quote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/** One QEMU process, driven through its monitor. */
export class Machine {
  private readonly answers: { resolve(value: { status?: string }): void; reject(error: Error): void }[] = [];
  private ended?: Error;

  private constructor(
    private readonly child: ChildProcess,
    private readonly files: string,
  ) {
    let stderr = '';
    child.stderr?.on('data', (data) => {
      stderr += data;
    });
    child.stdin?.on('error', () => {});
    child.on('exit', () => {
      this.ended = new Error(`QEMU ended. ${stderr}`);
      for (const { reject } of this.answers.splice(0)) reject(this.ended);
    });
    createInterface(child.stdout as Readable).on('line', (line) => {
      const message = JSON.parse(line);
      if ('return' in message) this.answers.shift()?.resolve(message.return);
      if ('error' in message) this.answers.shift()?.reject(new Error(message.error.desc));
    });
  }

  /** Starts it paused, so that all guests of a snapshot can go on at the same moment. */
  static async start({ number, address, isArm64, image, files, saved, forwards }: MachineOptions): Promise<Machine> {
    const backing = saved ? ['-F', 'qcow2', '-b', `${saved}.qcow2`] : ['-F', 'raw', '-b', join(image, 'disk.raw')];
    await run(['qemu-img', 'create', '-f', 'qcow2', ...backing, `${files}.qcow2`]);
    const argv = [
      ...(isArm64 ? ['qemu-system-aarch64', ...ARM64_HARDWARE] : ['qemu-system-x86_64', ...HARDWARE]),
      ...['-S', '-qmp', 'stdio', '-serial', `file:${files}.console`],
      ...['-uuid', `00000000-0000-4000-8000-00000000000${number}`],
      ...['-kernel', join(image, 'kernel'), '-initrd', join(image, 'initrd')],
      ...['-append', `${KERNEL_OPTIONS}${isArm64 ? ' console=ttyAMA0' : ''} lab.address=${address}`],
      ...['-drive', `id=disk,if=none,cache=unsafe,format=qcow2,file=${files.replaceAll(',', ',,')}.qcow2`],
      ...['-netdev', ['user,id=outer,restrict=on,ipv6=off', ...forwards].join(',')],
      ...['-device', `virtio-net-pci,netdev=outer,romfile=,mac=52:54:00:00:00:0${number}`],
      ...['-netdev', 'socket,id=inner,fd=3'],
      ...['-device', `virtio-net-pci,netdev=inner,romfile=,mac=52:54:00:77:00:0${number}`],
      ...(saved ? ['-incoming', `exec:cat ${quote(`${saved}.memory`)}`] : []),
    ];
    const machine = new Machine(spawnSession(argv, { stdio: ['pipe', 'pipe', 'pipe', 'pipe'] }), files);
    await machine.command('qmp_capabilities');
    await machine.until('query-status', (status) => status !== 'inmigrate');
    return machine;
  }

  /** The cable of its second network card. */
  get cable(): Duplex {
    return this.child.stdio[3] as Duplex;
  }

  command(execute: string, args?: object): Promise<{ status?: string }> {
    return new Promise((resolve, reject) => {
      if (this.ended) return reject(this.ended);
      this.answers.push({ resolve, reject });
      this.child.stdin?.write(`${JSON.stringify({ execute, arguments: args })}\n`);
    });
  }

  /** Writes the memory and disk of a paused machine. */
  async save(saved: string): Promise<void> {
    await this.command('migrate-set-parameters', { 'max-bandwidth': 2 ** 40 });
    await this.command('migrate', { uri: `exec:cat >${quote(`${saved}.memory`)}` });
    const status = await this.until('query-migrate', (now) => now === 'completed' || now === 'failed');
    if (status === 'failed') throw new Error(`QEMU could not write ${saved}.memory. Is the disk full?`);
    copyFileSync(`${this.files}.qcow2`, `${saved}.qcow2`);
  }

  stop(): Promise<void> {
    return kill(this.child);
  }

  private async until(query: string, done: (status?: string) => boolean): Promise<string | undefined> {
    let status: string | undefined;
    const check = async (): Promise<boolean> => {
      if (!this.ended) status = (await this.command(query)).status;
      return this.ended !== undefined || done(status);
    };
    await waitFor(`QEMU's ${query}`, check, { every: 0.1 });
    if (this.ended) throw this.ended;
    return status;
  }
}
