import { OMIT, type Value } from '../../document/value.js';
import { compileExpression, UndefinedError } from '../../template/compile.js';
import { marksText } from '../../template/release.js';
import type { Template } from '../../template/template.js';
import { Deferred } from '../../vars/layer.js';
import { type Context, defineModule, TaskFailure } from '../module.js';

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
  plan(args, context) {
    const { controller } = context;
    if (controller.verbosity < args.verbosity) {
      return { result: { skipped: true, skip_reason: `it needs -${'v'.repeat(args.verbosity)}` } };
    }
    const expression = controller.expressions.get('var')?.[0] ?? (args.var && variablePath(args.var, context));
    return { result: expression ? { [expression.source]: valueOrNote(expression, context) } : { msg: args.msg } };
  },
});

/** A rendered `var` may have come from a host, so it may name a variable but not compute anything. */
function variablePath(text: string, { dialect, controller }: Context): Template {
  const written = controller.writtenArgs.var;
  if (dialect === 'jinja' && typeof written === 'string') throw new TaskFailure('"var" is !unsafe, so it is not read');
  if (dialect === 'jinja' && written instanceof Deferred && written.template()?.reads.size === 0 && marksText())
    throw new TaskFailure('"var" takes the name of a variable, not a template that spells one. Leave out the {{ }}.');
  if (!/^[A-Za-z_]\w*(\.\w+|\[(\d+|'[^'\\]*'|"[^"\\]*")\])*$/.test(text)) {
    throw new TaskFailure(`"var" rendered to ${JSON.stringify(text)}, which is not a variable's name. Use "msg".`);
  }
  return compileExpression(text, { file: 'var', line: 1, column: 1 });
}

function valueOrNote(expression: Template, { scope, dialect, warn }: Context): Value {
  const note = (text: string, why: string): string => {
    if (dialect === 'jinja') warn(why);
    return text;
  };
  try {
    const value = expression.evaluate(scope);
    return value === OMIT ? note('<<Omit>>', `${expression.source} is omit, which has no value to show`) : value;
  } catch (error) {
    if (error instanceof UndefinedError) return note('VARIABLE IS NOT DEFINED!', `${expression.source} is undefined`);
    throw error;
  }
}
