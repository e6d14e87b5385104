import { setTimeout as sleep } from 'node:timers/promises';
import { defineModule, TaskFailure } from '../../modules/module.js';
import { sh } from '../../transport/script.js';
import { runs, withoutEffect } from '../containerd/judge.js';
import { CONTAINERD_CONFIG, HOST_PATHS } from '../host-paths.js';
import { ask } from '../observe/answers.js';
import {
  CONTAINERD_QUESTIONS,
  PROCESS_QUESTIONS,
  type Process,
  readContainerd,
  readProcess,
} from '../observe/containerd.js';
import { currentPlan } from './current-plan.js';

/** CRI can still bring the process down while it recovers its state. */
const SETTLE_MS = 2000;

/** What is wrong with a process that will not get better by waiting. */
export function lastingFault(
  { cri, config, version }: Process,
  wanted: string | undefined,
  path: string = CONTAINERD_CONFIG,
): string | undefined {
  if (cri === 'failed') return 'containerd started, but its CRI plugin did not load';
  if (cri !== 'serving' || wanted === undefined) return undefined;
  if (config !== path) return `a drop-in makes containerd read ${config}: see "systemctl cat containerd"`;
  return version === wanted ? undefined : `containerd should be ${wanted}, but what runs is ${version}`;
}

export const containerdWait = defineModule({
  name: 'containerd_wait',
  description: 'Waits until containerd serves CRI and stays up.',
  example: 'containerd_wait: { version: 2.3.4, timeout: 90 }',
  args: {
    version: { type: 'str', description: 'The version that must run.' },
    config: { type: 'str', description: 'The config that it must read, if that is not config.toml.' },
    timeout: { type: 'int', required: true, description: 'In seconds.' },
  },
  volatile: true,
  async plan({ version, config, timeout }, context) {
    const deadline = Date.now() + timeout * 1000;
    for (let serving: number | undefined; ; ) {
      const process = readProcess(await ask(context, PROCESS_QUESTIONS));
      const fault = process?.version ? lastingFault(process, version, config) : undefined;
      if (fault) throw new TaskFailure(fault);
      const pid = process?.cri === 'serving' ? process.pid : undefined;
      if (pid !== undefined && pid === serving) return { result: { version: process?.version } };
      if (Date.now() > deadline + (pid === undefined ? 0 : 30 * SETTLE_MS))
        throw new TaskFailure(`containerd did not serve CRI within ${timeout} s`);
      serving = pid;
      await sleep(pid === undefined ? 1000 : SETTLE_MS, undefined, { signal: context.signal });
    }
  },
});

export const containerdVerify = defineModule({
  name: 'containerd_verify',
  description: 'Fails if containerd ignores a declared key of its config, or an import overrides one.',
  example: 'containerd_verify:',
  args: {},
  control: true,
  async plan(_, context) {
    const { wishes } = currentPlan(context);
    const found = readContainerd(await ask(context, CONTAINERD_QUESTIONS));
    if (found.configFailure) throw new TaskFailure(`containerd cannot read its config: ${found.configFailure}`);
    const faults = wishes.filter((wish) => !runs(wish, found)).map((wish) => withoutEffect(wish, found));
    if (faults.length > 0) throw new TaskFailure(faults.join('\n'));
    return { result: {} };
  },
});

/** One gRPC frame with PullImageRequest{image: ImageSpec{image}}. Both are protobuf's field 1. */
export function pullRequest(image: string): Buffer {
  const varint = (value: number): number[] => (value < 128 ? [value] : [(value % 128) + 128, ...varint(value >> 7)]);
  const field = (bytes: Buffer): Buffer => Buffer.concat([Buffer.from([0x0a, ...varint(bytes.length)]), bytes]);
  const message = field(field(Buffer.from(image)));
  const head = Buffer.alloc(5);
  head.writeUInt32BE(message.length, 1);
  return Buffer.concat([head, message]);
}

export const containerdPull = defineModule({
  name: 'containerd_pull',
  description:
    'Pulls an image through CRI, as the kubelet would. ctr would not use the logins in config.toml, and a host may have no crictl, so it needs curl.',
  example: 'containerd_pull: { image: registry.example.test/pause:3.10, timeout: 90 }',
  args: {
    image: { type: 'str', required: true, description: 'The full name.' },
    timeout: { type: 'int', required: true, description: 'In seconds.' },
  },
  plan: ({ image, timeout }) => ({
    result: { changed: false },
    async apply(host) {
      const curl = sh`command -v curl >/dev/null || { echo 'registry_check_images needs curl on the host' >&2; exit 1; }
curl --disable --silent --show-error --noproxy '*' --max-time ${timeout} --http2-prior-knowledge \
  --unix-socket ${HOST_PATHS.containerd_socket} --header 'Content-Type: application/grpc' --header 'TE: trailers' \
  --data-binary @- --dump-header - --output /dev/null http://localhost/runtime.v1.ImageService/PullImage`;
      const { stdout, stderr } = await host.run(curl, { stdin: pullRequest(image) });
      const header = (name: string): string | undefined =>
        new RegExp(`^${name}: (.*?)\\r?$`, 'm').exec(stdout.toString())?.[1];
      if (header('grpc-status') === '0') return undefined;
      throw new TaskFailure(
        `${image} could not be pulled: ${header('grpc-message') ?? (stderr.toString().trim() || 'containerd gave no answer')}`,
      );
    },
  }),
});
