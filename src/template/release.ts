import { inputError } from '../document/diagnostic.js';
import type { Dict, Value } from '../document/value.js';
import { pythonLiteral } from './literal.js';

const NEWEST = 20;
const OLDEST = 16;
const FIRST_WITH_TYPED_TEMPLATES = 19;
const FIRST_WITH_EXCEPTIONS = 19;

/** The release of ansible-core that Jinja content is told it runs under, as the variable `ansible_version`. */
export function followedRelease(): Dict & { minor: number } {
  const named = process.env.TSPLAY_ANSIBLE_VERSION || `2.${NEWEST}`;
  const [, minor, revision = 0] = /^2\.(\d\d)(?:\.(\d+))?$/.exec(named) ?? [];
  if (!(Number(minor) >= OLDEST && Number(minor) <= NEWEST)) {
    throw inputError(
      `TSPLAY_ANSIBLE_VERSION is "${named}"`,
      undefined,
      `Name a release of ansible-core from 2.${OLDEST} to 2.${NEWEST}, such as 2.18.`,
    );
  }
  const full = `2.${minor}.${revision}`;
  return { full, major: 2, minor: Number(minor), revision: Number(revision), string: full };
}

/**
 * What the followed release makes of a template's output, if the template is more than one expression. Before 2.19 no
 * output is empty text, and text that spells a list, a mapping or a boolean becomes one.
 */
export function asReleaseReads(output: string | null): Value {
  const differs = output === null || /^[[{]|^(?:True|False)$/.test(output);
  if (!differs || followedRelease().minor >= FIRST_WITH_TYPED_TEMPLATES) return output;
  return output === null ? '' : pythonLiteral(output, { json: true });
}

/** Whether every failed result has the key `exception`. Before 2.19, it told that a module had crashed. */
export function failuresHaveException(): boolean {
  return followedRelease().minor >= FIRST_WITH_EXCEPTIONS;
}

/** Whether text that a template makes is told apart from text in a playbook, and is never an expression. */
export function marksText(): boolean {
  return followedRelease().minor >= FIRST_WITH_TYPED_TEMPLATES;
}
