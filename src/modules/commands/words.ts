import { quote, Script } from '../../transport/script.js';
import { splitWords as split } from '../../transport/words.js';
import { TaskFailure } from '../module.js';

/** A command's words, by the shell's rules for quotes and backslashes. Fails the task if one is not closed. */
export function splitWords(text: string): string[] {
  try {
    return split(text);
  } catch (error) {
    throw error instanceof SyntaxError ? new TaskFailure(`the command ${error.message}`) : error;
  }
}

/**
 * One shell word in which a leading `~` or `~user` and each `$NAME` or `${NAME}` are the host's. A name that is not
 * set there stays as written. `literal` spells everything else.
 */
export function expandedWord(text: string, literal: (text: string) => string = quote): Script {
  const home = /^~(?:[A-Za-z_][\w.-]*)?(?:\/|$)/.exec(text)?.[0] ?? '';
  const pieces = text.slice(home.length).split(/(\$[A-Za-z_]\w*|\$\{[A-Za-z_]\w*\})/);
  const spelled = pieces.map((piece, index) => {
    if (index % 2 === 0) return piece && literal(piece);
    const name = piece.replace(/[${}]/g, '');
    // A closing brace cannot be escaped portably inside an expansion.
    return piece.endsWith('}') ? `"\${${name}-$(printf %s ${quote(piece)})}"` : `"\${${name}-\\${piece}}"`;
  });
  return new Script(home + spelled.join('') || "''");
}

/** Like `expandedWord`, with `*`, `?` and `[...]` left for the shell to match against file names. */
export function globWord(pattern: string): Script {
  return expandedWord(pattern, (text) =>
    text.replace(/(\*|\?|\[!?[\w.-]+\])|[^*?[]+|\[/g, (piece, wildcard?: string) => wildcard ?? quote(piece)),
  );
}
