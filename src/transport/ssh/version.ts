import { spawnSync } from 'node:child_process';

const versions = new Map<string | undefined, string | undefined>();

/** The release of the ssh on the PATH, such as `OpenSSH_9.6p1`, if there is one. */
export function opensshVersion(): string | undefined {
  const { PATH } = process.env;
  if (!versions.has(PATH)) versions.set(PATH, /OpenSSH_[^\s,]+/.exec(String(spawnSync('ssh', ['-V']).stderr))?.[0]);
  return versions.get(PATH);
}
