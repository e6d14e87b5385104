import type { Position } from '../document/diagnostic.js';
import { lastLineOf, type Node } from '../document/node.js';
import { concealLines } from '../document/read.js';
import { isTemplate } from '../template/compile.js';
import { type LoadContext, MAX_INCLUDE_DEPTH } from './context.js';
import { expectList, Fields, itemsOf } from './fields.js';
import { group } from './group.js';
import { INCLUDE_KEYWORDS, includeKeyword, readComputedTask, readInclude } from './include.js';
import type { Block, Settings, Step } from './model.js';
import { collectionsOf, inherit, liftThrottle, readHead, STEP_KEYWORDS } from './settings.js';
import { findCall, readTask, unsupportedKeywordFix, withoutDebugger } from './task.js';

export const BLOCK_KEYWORDS: readonly string[] = [...STEP_KEYWORDS, 'block', 'rescue', 'always', 'listen'];

export function readSteps(nodes: readonly Node[], parent: Settings, context: LoadContext): Step[] {
  return nodes.flatMap((node) => {
    const fields = Fields.of(node, 'a task', parent.dialect, context.loader);
    const step = fields && readStep(withoutDebugger(fields), parent, context);
    const noLog = fields?.get('no_log');
    const isHidden = noLog ? noLog.kind !== 'scalar' || noLog.value !== false : parent.options.no_log?.raw;
    if (isHidden) concealLines(node.at.file, node.at.line, lastLineOf(node));
    if (!fields || !step) return [];
    const listen = topicsOf(fields);
    if (context.onHandler) context.onHandler({ step, listen, role: parent.roles.at(-1) });
    else if (fields.has('listen')) fields.problems.error('only a handler can listen', fields.entry('listen')?.keyAt);
    return [step];
  });
}

/** What a handler listens to. Ansible never renders these, so there a template is a name that nothing notifies. */
function topicsOf(fields: Fields): string[] {
  return itemsOf(fields.get('listen')).flatMap((node) => {
    if (fields.dialect !== 'jinja' || node.kind !== 'scalar' || !isTemplate(node.text, 'jinja'))
      return fields.references('listen', node).map(({ name }) => name);
    fields.problems.warn('"listen" is never rendered, so no task notifies this topic', node.at, 'Write it out.');
    return node.text;
  });
}

/** The steps of a tasks file. `at` is the place that asked for it. */
export function readStepsFile(file: string, at: Position, parent: Settings, context: LoadContext): Step[] {
  const { loader, stack } = context;
  if (stack.length > MAX_INCLUDE_DEPTH) {
    loader.problems.error(
      `files include each other more than ${MAX_INCLUDE_DEPTH} deep`,
      at,
      'Give the recursion an end.',
    );
    return [];
  }
  const nodes = expectList(loader.yaml(file, at), 'a file of tasks', loader.problems);
  return readSteps(nodes, parent, {
    ...context,
    amongHandlers: context.amongHandlers && 'list',
    stack: [...stack, file],
  });
}

function readStep(fields: Fields, parent: Settings, context: LoadContext): Step | undefined {
  if (['block', 'rescue', 'always'].some((key) => fields.has(key))) {
    return readBlock(new Fields(fields.node, 'a block', fields.dialect, fields.loader), parent, context);
  }
  const { library } = context;
  const collections = collectionsOf(fields, parent);
  const isAction = (name: string): boolean => includeKeyword(name) !== undefined || library.has(name, collections);
  const call = findCall(
    fields,
    isAction,
    () => [...INCLUDE_KEYWORDS, ...library.names()],
    (name) => library.fixFor(name, collections),
  );
  const keyword = call && includeKeyword(call.name);
  if (call && keyword) return readInclude(keyword, fields, call, parent, context);
  if (call && isTemplate(call.name, fields.dialect)) return readComputedTask(fields, call, parent, context);
  const task = call && readTask(fields, call, parent, context);
  // A refused task keeps its place and id, so that what needs it is not reported as well.
  return task ?? { ...group('block', fields.node.at, parent, []), ...readHead(fields, parent) };
}

function readBlock(fields: Fields, parent: Settings, context: LoadContext): Block {
  const loopFix = 'Move the tasks to a file, and loop over an include_tasks of it.';
  fields.allow(BLOCK_KEYWORDS, (key) =>
    key === 'loop' || key.startsWith('with_') ? loopFix : unsupportedKeywordFix(key),
  );
  if (!fields.has('block')) fields.problems.error('"rescue" and "always" need a "block" beside them', fields.node.at);
  const { settings, throttle } = liftThrottle(inherit(parent, fields, context.library), parent);
  if (context.amongHandlers === 'block' && fields.dialect === 'jinja') {
    const fix = 'Move its tasks to the outer block, or to a file that an include_tasks names.';
    fields.problems.error('Ansible takes no block inside a block among handlers', fields.node.at, fix);
  }
  const inner: LoadContext = context.amongHandlers ? { ...context, amongHandlers: 'block' } : context;
  const [body = [], rescue = [], always = []] = ['block', 'rescue', 'always'].map((key) =>
    readSteps(fields.list(key), settings, inner),
  );
  return { kind: 'block', origin: 'block', ...readHead(fields, settings), throttle, body, rescue, always };
}
