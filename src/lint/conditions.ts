import type { Condition } from '../playbook/model.js';

/** The parts of an expression between each `and` or `or` that is outside all brackets and quotes. */
export function splitAt(word: 'and' | 'or', source: string): string[] {
  const text = source.trim().replace(/\s+/g, ' ');
  const parts: string[] = [];
  let depth = 0;
  let start = 0;
  let wrapped = text.startsWith('(');
  for (const { 0: token, index } of text.matchAll(/"[^"]*"|'[^']*'|[()[\]]|\w+/g)) {
    if (token === '(' || token === '[') depth++;
    else if (token === ')' || token === ']') {
      depth--;
      wrapped &&= depth > 0 || index === text.length - 1;
    } else if (depth === 0 && token === word) {
      parts.push(text.slice(start, index));
      start = index + word.length;
    }
  }
  if (wrapped && text.endsWith(')')) return splitAt(word, text.slice(1, -1));
  return parts.length === 0 ? [text] : [...parts, text.slice(start)].flatMap((part) => splitAt(word, part));
}

/** The things that must all hold, each spelt one way. */
export function requirements({ test }: Condition): string[] {
  const parts = splitAt('or', test.source).length > 1 ? [test.source] : splitAt('and', test.source);
  return parts.map((part) =>
    part
      .replace(/\s*\|\s*bool\b/g, '')
      .replaceAll('"', "'")
      .replace(/\s+/g, ' ')
      .trim(),
  );
}

/** Whether two requirements plainly cannot both hold. */
export function contradict(a: string, b: string): boolean {
  const opposite = (text: string, other: string): boolean =>
    [
      `not ${text}`,
      `not (${text})`,
      text.replace('==', '!='),
      text.replace(' is ', ' is not '),
      text.replace(' in ', ' not in '),
    ].some((negation) => negation !== text && negation === other);
  const [left, right] = [a, b].map((text) => /^([\w.[\]']+) ?== ?('[^']*'|\d+)$/.exec(text));
  return opposite(a, b) || opposite(b, a) || Boolean(left && right && left[1] === right[1] && left[2] !== right[2]);
}
