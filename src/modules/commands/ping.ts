import { unlessUndefined } from '../../template/source.js';
import { toText } from '../../template/text.js';
import { sh } from '../../transport/script.js';
import { type Context, defineModule, succeeded, TaskFailure } from '../module.js';
import { namedPrograms } from '../system/facts/python.js';

const INTERPRETER = 'ansible_python_interpreter';
const NOT_FOUND = 127;

export const ping = defineModule({
  name: 'ping',
  description:
    'Checks that tsplay can log in to the host and run a shell. In Jinja content, it also fails if `ansible_python_interpreter` names a program that the host lacks. It sends no ICMP packet.',
  example: 'ping:',
  args: { data: { type: 'str', default: 'pong', description: 'What to answer. `crash` fails the task.' } },
  volatile: true,
  async plan({ data }, context) {
    const python = declaredPython(context);
    const programs = namedPrograms(python);
    const answer = sh`printf %s ${data}`;
    const output = await context.probe(
      python && programs
        ? sh`for name in ${[python, ...programs]}; do command -v "$name" >/dev/null && { ${answer}; exit; }; done; exit ${NOT_FOUND}`
        : answer,
    );
    if (programs && output.rc === NOT_FOUND)
      throw new TaskFailure(`the host has no ${python}, which ${INTERPRETER} names`, { rc: NOT_FOUND });
    succeeded(output, 'run a shell');
    if (data === 'crash') throw new TaskFailure('failed as "data: crash" asks');
    return { result: { changed: false, ping: output.stdout.toString() } };
  },
});

/** Roles ask `ping` whether they have to install Python. One that nothing declares is not asked for. */
function declaredPython({ dialect, target }: Context): string | undefined {
  if (dialect !== 'jinja' || ![...target.names()].includes(INTERPRETER)) return undefined;
  return unlessUndefined(() => toText(target.get(INTERPRETER) ?? null)) || undefined;
}
