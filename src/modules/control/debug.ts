import { OMIT, type Value } from '../../document/value.js';
import { compileExpression, UndefinedError } from '../../template/compile.js';
import type { Scope, Template } from '../../template/template.js';
import { defineModule, TaskFailure } from '../module.js';

export const debug = defineModule({
  name: 'debug',
  description: 'Prints a message, or the value of an expression.',
  example: '- debug: { var: ansible_facts.kernel }',
  control: true,
  expressions: ['var'],
  exclusive: [['msg', 'var']],
  args: {
    msg: { type: 'raw', description: 'What to print.', default: 'Hello world!' },
    var: { type: 'str', description: 'An expression to print, without braces.' },
    verbosity: { type: 'int', description: 'Print only with at least this many `-v`.', default: 0 },
  },
  showsResult: true,
  plan(args, { scope, controller }) {
    if (controller.verbosity < args.verbosity) {
      return { result: { skipped: true, skip_reason: `it needs -${'v'.repeat(args.verbosity)}` } };
    }
    const expression = controller.expressions.get('var')?.[0] ?? (args.var && variablePath(args.var));
    return { result: expression ? { [expression.source]: valueOrNote(expression, scope) } : { msg: args.msg } };
  },
});

/** A rendered `var` may have come from a host, so it may name a variable but not compute anything. */
function variablePath(text: string): Template {
  if (!/^[A-Za-z_]\w*(\.\w+|\[(\d+|'[^'\\]*'|"[^"\\]*")\])*$/.test(text)) {
    throw new TaskFailure(`"var" rendered to ${JSON.stringify(text)}, which is not a variable's name. Use "msg".`);
  }
  return compileExpression(text, { file: 'var', line: 1, column: 1 });
}

function valueOrNote(expression: Template, scope: Scope): Value {
  try {
    const value = expression.evaluate(scope);
    return value === OMIT ? '<<Omit>>' : value;
  } catch (error) {
    if (error instanceof UndefinedError) return 'VARIABLE IS NOT DEFINED!';
    throw error;
  }
}
