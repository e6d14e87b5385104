import { defineModule, TaskFailure } from '../module.js';
import { editArguments, planLineEdit } from './lines.js';
import { expand, pattern } from './pattern.js';

export const replace = defineModule({
  name: 'replace',
  description: 'Replaces every match of a regular expression in a text file.',
  example: "replace: { path: /etc/fstab, regexp: '^([^#].*\\sswap\\s.*)$', replace: '# \\1' }",
  args: {
    ...editArguments,
    regexp: { type: 'str', required: true, description: 'What to replace. `^` and `$` match at each line.' },
    replace: { type: 'str', default: '', description: 'The new text, which may use groups: `\\1` or `\\g<name>`.' },
    after: { type: 'str', description: 'Replace only after the first match of this.' },
    before: { type: 'str', description: 'Replace only before a match of this.' },
  },
  plan(given, context) {
    const { after, before } = given;
    const wanted = pattern('regexp', given.regexp, 'gm');
    const lazy = after && before ? '?' : '';
    const section =
      after || before
        ? pattern('after or before', `${after ?? ''}(?P<section>.*${lazy})${before ?? ''}`, 'sd')
        : undefined;
    return planLineEdit(context, given, (old) => {
      if (old === undefined) throw new TaskFailure(`Path ${given.path} does not exist !`, { rc: 257 });
      const [start, end] = section ? (section.exec(old)?.indices?.groups?.section ?? []) : [0, old.length];
      if (start === undefined) {
        return { text: old, result: { rc: 0, msg: 'Pattern for before/after params did not match the given file' } };
      }
      const part = old.slice(start, end);
      let [text, done, count] = [old.slice(0, start), 0, 0];
      for (const match of part.matchAll(wanted)) {
        text += part.slice(done, match.index) + expand(given.replace, match);
        done = match.index + match[0].length;
        count++;
      }
      text += old.slice(start + done);
      return { text, result: { rc: 0, msg: text === old ? '' : `${count} replacements made` } };
    });
  },
});
