/** Control characters, and the marks that reorder text or end a line. */
const UNPRINTABLE = /[^\P{Cc}\t\n]|[\u2028\u2029\u202a-\u202e\u2066-\u2069\ufffe\uffff]|\p{Cs}/gu;
const MARKUP = /[&<>"']/g;

/** Text in which every control character but tab and newline is spelt out, so that no terminal acts on it. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x100 ? `\\x${code.toString(16).padStart(2, '0')}` : `\\u${code.toString(16)}`;
  });
}

export function oneLine(text: string): string {
  return printable(text.trim().replace(/\s*[\t\n]\s*/g, ' '));
}

/** CI runners obey a log line that starts with `::`, and `##[` or `##vso[` anywhere in one. */
export function inertInLogs(text: string): string {
  return text.replace(/^([^\S\n]*):(?=:)/gm, '$1\\:').replace(/(##(?:vso|teamcity)?)\[/gi, '$1\\[');
}

/** For the content or an attribute of an HTML, XML or SVG element. */
export function escapeMarkup(text: string): string {
  return printable(text).replace(MARKUP, (character) => `&#${character.charCodeAt(0)};`);
}

export function shorten(text: string, length: number): string {
  if (text.length <= length) return text;
  return `${text.slice(0, Math.max(0, length - 1)).replace(/[\ud800-\udbff]$/, '')}…`;
}
