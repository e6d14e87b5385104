import { basename } from 'node:path';
import type { Dict } from '../document/value.js';
import { compileTemplate, dialectOfFile } from '../template/compile.js';
import { searchFile } from '../template/search.js';
import type { Template } from '../template/template.js';
import { defaultsOf } from './action.js';
import { isFile } from './bundled.js';
import type { LoadContext } from './context.js';
import { checkPlugins } from './faults.js';
import { isStatic } from './fields.js';
import type { Action, Settings, Task } from './model.js';
import { written } from './names.js';

/** Finds the controller files that a task names outright, and compiles those that are templates. */
export function checkSources(action: Omit<Action, 'templates'>, settings: Settings, context: LoadContext): Template[] {
  const { module, args } = action;
  if (!module.sources || action.spread?.length || defaultsOf(module, settings).length > 0) return [];
  if (args.remote_src !== undefined && !isStatic(args.remote_src)) return [];
  const { loader } = context;
  const known = Object.fromEntries(Object.entries(args).filter(([, raw]) => isStatic(raw))) as Dict;
  return module.sources(known).flatMap(({ argument, folder }) => {
    const name = known[argument];
    if (typeof name !== 'string') return [];
    const { found, tried } = searchFile(settings.searchPath, folder, name);
    if (found === undefined) {
      if (!context.tasks.some((task) => mayCreate(task, name))) {
        loader.problems.error(
          `there is no file "${name}"`,
          action.argsAt.get(argument),
          `Looked for: ${tried.join(', ')}`,
        );
      }
      return [];
    }
    const ownDelimiters = Object.keys(args).some((key) => key.endsWith('_string'));
    if (folder !== 'templates' || ownDelimiters || !isFile(found)) return [];
    const dialect = dialectOfFile(found) ?? settings.dialect;
    const at = { file: found, line: 1, column: 1 };
    return (
      loader.problems.attempt(() =>
        checkPlugins(compileTemplate(loader.text(found), dialect, at, { file: true }), settings.dialect, loader),
      ) ?? []
    );
  });
}

/** An earlier task may make the file on the controller, and then it is right that it is missing now. */
function mayCreate(task: Task, name: string): boolean {
  if (task.module.writesOnController) return true;
  return Object.entries(task.args).some(([key, raw]) => key !== 'src' && written(raw).includes(basename(name)));
}
