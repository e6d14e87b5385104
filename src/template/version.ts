import { Fault } from './source.js';

export type VersionScheme = 'loose' | 'strict' | 'semver' | 'semantic' | 'pep440';
type Part = number | string;

function toPart(text: string): Part {
  return /^\d+$/.test(text) ? Number(text) : text;
}

function invalid(text: string, scheme: string): Fault {
  return new Fault(`"${text}" is not a ${scheme} version`);
}

function loose(text: string): Part[] {
  return text
    .split(/(\d+|[a-z]+|\.)/)
    .filter((part) => part && part !== '.')
    .map(toPart);
}

function strict(text: string): Part[] {
  const [, major, minor, patch = 0, stage = 'final', build = 0] =
    /^(\d+)\.(\d+)(?:\.(\d+))?(?:([ab])(\d+))?$/.exec(text) ?? [];
  if (!major) throw invalid(text, 'strict');
  return [Number(major), Number(minor), Number(patch), stage, Number(build)];
}

function semantic(text: string): Part[] {
  const [, core, early] = /^((?:0|[1-9]\d*)(?:\.(?:0|[1-9]\d*)){2})(?:-([\w.-]+))?(?:\+[\w.-]+)?$/.exec(text) ?? [];
  if (!core) throw invalid(text, 'semantic');
  // A release comes after its pre-releases, and in those a number comes before a word.
  const tags = early
    ?.split('.')
    .map(toPart)
    .flatMap((part) => [typeof part === 'number' ? 0 : 1, part]);
  return [...core.split('.').map(Number), tags ? 0 : 1, ...(tags ?? [])];
}

const PEP440 =
  /^v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-_.]?(a|b|c|rc|alpha|beta|pre|preview)[-_.]?(\d*))?(?:-(\d+)|[-_.]?(?:post|rev|r)[-_.]?(\d*))?(?:[-_.]?dev[-_.]?(\d*))?(?:\+([a-z\d._-]+))?$/;

function pep440(text: string): Part[] {
  const [, epoch = 0, release, stage, build = 0, dashed, post = dashed, dev, local = ''] =
    PEP440.exec(text.trim().toLowerCase()) ?? [];
  if (!release) throw invalid(text, 'PEP 440');
  const rank = stage
    ? stage[0] === 'a'
      ? 1
      : stage[0] === 'b'
        ? 2
        : 3
    : post === undefined && dev !== undefined
      ? 0
      : 4;
  const numbers = release
    .replace(/(?:\.0+)+$/, '')
    .split('.')
    .map(Number);
  return [Number(epoch), ...numbers, -1, rank, Number(build), Number(post ?? -1), Number(dev ?? Infinity), local];
}

const SCHEMES: Readonly<Record<VersionScheme, (text: string) => Part[]>> = {
  loose,
  strict,
  semver: semantic,
  semantic,
  pep440,
};

/** Negative if version `a` is older than `b`. */
export function compareVersions(a: string, b: string, scheme: VersionScheme): number {
  if (a === '' || b === '') throw new Fault('a version to compare is empty');
  const [left, right] = [SCHEMES[scheme](a), SCHEMES[scheme](b)];
  for (const [index, x] of left.entries()) {
    const y = right[index];
    if (y === undefined) return 1;
    if (typeof x !== typeof y) {
      throw new Fault(`cannot order the versions "${a}" and "${b}": one has letters where the other has a number`);
    }
    if (x !== y) return x < y ? -1 : 1;
  }
  return left.length - right.length;
}
