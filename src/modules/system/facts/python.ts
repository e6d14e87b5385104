import type { Dict, Value } from '../../../document/value.js';
import { sh } from '../../../transport/script.js';
import type { Collector } from './collector.js';

const LEVELS: Readonly<Record<string, string>> = { a: 'alpha', b: 'beta', rc: 'candidate' };

/** The programs in an `ansible_python_interpreter`, unless it leaves the choice to the host. */
export function namedPrograms(interpreter: Value | undefined): string[] | undefined {
  if (typeof interpreter !== 'string' || interpreter.startsWith('auto')) return undefined;
  return interpreter
    .trim()
    .split(/\s+/)
    .filter((word) => !/^-|(?:^|\/)env$/.test(word));
}

/** Asks only for `-V`, which answers before the interpreter starts. A host without Python has none of these facts. */
export function python(interpreter: Value | undefined): Collector {
  const names = namedPrograms(interpreter) ?? ['python3', 'python'];
  return {
    subsets: ['python', 'python_version'],
    commands: { python: sh`for name in ${names}; do command -v "$name" && $limit "$name" -V 2>&1 && break; done` },
    read(found): Dict {
      const [, executable = '', version, ...parts] =
        /^(.+)\nPython ((\d+)\.(\d+)\.(\d+)(?:(a|b|rc)(\d+))?)/m.exec(found.output('python')) ?? [];
      if (version === undefined) return {};
      const [major = 0, minor = 0, micro = 0] = parts.map(Number);
      const numbers = {
        major,
        minor,
        micro,
        releaselevel: LEVELS[parts[3] ?? ''] ?? 'final',
        serial: Number(parts[4] ?? 0),
      };
      const type = found.output('python').includes('PyPy') ? 'pypy' : 'cpython';
      return {
        python_version: version,
        python: { version: numbers, version_info: Object.values(numbers), executable, type },
      };
    },
  };
}
