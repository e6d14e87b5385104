// What k8e's releases hold. It has changed over time, and after 1.31.2 each tag has its date, as in v1.35.5-20260811+k8e1.
import { isBefore } from '../version.js';

const DAYS = { cilium: 20260317, noArm64: 20260331, oneChecksumFile: 20260530 };

/** 0 for a tag without a date. */
function dayOf(release: string): number {
  return Number(/-(\d{8})\b/.exec(release)?.[1] ?? 0);
}

export function k8eChecksums(release: string, arch: string): string {
  if (dayOf(release) >= DAYS.oneChecksumFile) return 'SHA256SUMS';
  return arch === 'amd64' ? 'k8e-hashes.txt' : `k8e-hashes-${arch}.txt`;
}

export function k8eHasCilium(release: string): boolean {
  return dayOf(release) >= DAYS.cilium;
}

/** Why k8e's makers have no such file, if they have none. */
export function k8eUnpublished(release: string, arch: string): string | undefined {
  if (dayOf(release) === 0 && !isBefore(release, '1.31.3'))
    return `k8e has no release ${release}: after 1.31.2 each has a date, so write kubernetes_version in full, as in "1.35.5-20260811+k8e1"`;
  return arch !== 'amd64' && dayOf(release) >= DAYS.noArm64
    ? `k8e ${release} is built for amd64 only, and not for ${arch}`
    : undefined;
}
