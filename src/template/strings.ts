import { pad } from './format.js';
import { checkText } from './limits.js';
import { Fault } from './source.js';

// Python's string operations, which both methods and filters offer.

export function strip(text: string, chars: string | undefined, side: 'left' | 'right' | 'both'): string {
  if (chars === undefined) return side === 'both' ? text.trim() : side === 'left' ? text.trimStart() : text.trimEnd();
  const all = [...text];
  const isKept = (char: string): boolean => !chars.includes(char);
  if (!all.some(isKept)) return '';
  return all
    .slice(side === 'right' ? 0 : all.findIndex(isKept), side === 'left' ? undefined : all.findLastIndex(isKept) + 1)
    .join('');
}

export function split(text: string, separator: string | undefined, limit: number): string[] {
  if (separator === '') throw new Fault('the separator is empty');
  if (separator !== undefined) {
    const parts = text.split(separator);
    return limit < 0 || parts.length <= limit ? parts : [...parts.slice(0, limit), parts.slice(limit).join(separator)];
  }
  const words = [...text.matchAll(/\S+/g)].slice(0, limit < 0 ? undefined : limit + 1);
  return words.map((word, index) => (index === limit ? text.slice(word.index) : word[0]));
}

export function reversed(text: string): string {
  return [...text].reverse().join('');
}

export function splitLines(text: string, keepEnds = false): string[] {
  const lines = text.match(/[^\n\r\v\f\x85\u2028\u2029]*(?:\r\n|.)?/gs)?.filter(Boolean) ?? [];
  return keepEnds ? lines : lines.map((line) => line.replace(/\r\n$|[\n\r\v\f\x85\u2028\u2029]$/, ''));
}

export function replace(text: string, old: string, replacement: string, count: number): string {
  const parts = old === '' ? ['', ...text, ''] : text.split(old);
  checkText(text.length + (count < 0 ? parts.length : count) * (replacement.length - old.length));
  if (count < 0 || parts.length <= count + 1) return parts.join(replacement);
  return parts.slice(0, count + 1).join(replacement) + old + parts.slice(count + 1).join(old);
}

export function capitalize(text: string): string {
  return text.toLowerCase().replace(/^./su, (first) => first.toUpperCase());
}

export function center(text: string, width: number, fill = ' '): string {
  // With an odd width, Python gives the spare character to the left side.
  const isLeftHeavy = width % 2 === 1 && width > text.length && (width - [...text].length) % 2 === 1;
  return pad(isLeftHeavy ? fill + text : text, width, '^', fill);
}

export function isLower(text: string): boolean {
  return text === text.toLowerCase() && text !== text.toUpperCase();
}

export function isUpper(text: string): boolean {
  return text === text.toUpperCase() && text !== text.toLowerCase();
}
