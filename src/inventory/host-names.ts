import { inputError, type Position } from '../document/diagnostic.js';
import type { Layer } from '../vars/layer.js';
import type { HostTable } from './table.js';

const MAX_RANGE = 100_000;
const LETTERS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';
const RANGE_FORMS = 'A range is [1:9], [01:20], [a:f] or, with a step, [0:10:2].';

/** Declares the hosts that an entry such as `web[01:20]:2222` stands for. */
export function declareHosts(table: HostTable, entry: string, group: string, at: Position, vars?: Layer): void {
  const { address, port } = splitPort(entry, at);
  const layers = vars && vars.vars.size > 0 ? [vars] : [];
  if (port !== undefined) layers.unshift({ origin: 'host vars', vars: new Map([['ansible_port', { raw: port, at }]]) });
  for (const name of expandRanges(address, at)) table.host(name, group, at).layers.push(...layers);
}

/** Takes `host:22` and `[2001:db8::1]:22` apart. A bare IPv6 address has no port. */
export function splitPort(entry: string, at: Position): { address: string; port?: number } {
  const [, address, port] =
    /^\[((?:[\da-f.]*:){2}.*)\]:(\d+)$/i.exec(entry) ?? /^((?:[^:[\]]|\[[^\]]*\])+):([^:[\]]*)$/.exec(entry) ?? [];
  if (address === undefined) return { address: /^\[([\da-f:.]*::[\da-f:.]*)\]$/i.exec(entry)?.[1] ?? entry };
  if (!/^\d+$/.test(port ?? '') || Number(port) < 1 || Number(port) > 65_535) {
    const fix = 'A host is written as NAME or NAME:PORT, with a port from 1 to 65535.';
    throw inputError(`what follows "${address}:" is not a port`, at, fix);
  }
  return { address, port: Number(port) };
}

export function expandRanges(pattern: string, at: Position): string[] {
  const bad = /[\s=,'"\p{Cc}\p{Cf}]|^-|^$/u.test(pattern) || /[[\]]/.test(pattern.replace(/\[[^[\]]*\]/g, ''));
  if (bad) {
    const fix = 'Give one name or address for each host, and its variables after it.';
    throw inputError(`${JSON.stringify(pattern.replace(/=.*/s, '=...'))} is not a host name`, at, fix);
  }
  if (!pattern.includes('[')) return [pattern];
  const parts = pattern.split(/\[([^\]]*)\]/).map((part, index) => (index % 2 ? parseRange(part, at) : part));
  const total = parts.reduce((count, part) => count * (typeof part === 'string' ? 1 : part.count), 1);
  if (total > MAX_RANGE) {
    const limit = `the limit for one entry is ${MAX_RANGE.toLocaleString('en')}`;
    throw inputError(`"${pattern}" stands for ${total.toLocaleString('en')} hosts, and ${limit}`, at);
  }
  return parts.reduce<string[]>(
    (heads, part) =>
      heads.flatMap((head) =>
        typeof part === 'string' ? head + part : Array.from({ length: part.count }, (_, n) => head + part.item(n)),
      ),
    [''],
  );
}

function parseRange(text: string, at: Position): { count: number; item(index: number): string } {
  const bad = (cause: string): Error => inputError(`the range [${text}] ${cause}`, at, RANGE_FORMS);
  const match = /^(?:(\d*):(\d+)|([a-z]):([a-z]))(?::(\d+))?$/i.exec(text);
  if (!match) throw bad('is not valid');
  const [, from = '', to = '', firstLetter, lastLetter = '', stride = '1'] = match;
  const first = firstLetter ? LETTERS.indexOf(firstLetter) : Number(from);
  const last = firstLetter ? LETTERS.indexOf(lastLetter) : Number(to);
  const step = Number(stride);
  const width = /^0\d/.test(from) ? from.length : 0;
  if (step === 0) throw bad('has a step of 0');
  if (first > last) throw bad('ends before it starts');
  if (width > 0 && to.length !== width) throw bad('has leading zeros, so both ends need as many digits');
  return {
    count: Math.floor((last - first) / step) + 1,
    item: (index) =>
      firstLetter ? LETTERS.charAt(first + index * step) : String(first + index * step).padStart(width, '0'),
  };
}
