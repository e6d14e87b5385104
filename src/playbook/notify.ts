import { formatPosition, type Problems } from '../document/diagnostic.js';
import { didYouMean } from '../document/suggest.js';
import { Deferred } from '../vars/layer.js';
import type { Handler, Play, Step } from './model.js';
import { written } from './names.js';
import { fullRoleName } from './surroundings.js';
import { stepsOf, walk } from './walk.js';

/**
 * The handlers that a notification reaches: one of that name, and all that listen to it. A role that is
 * used twice declares its handlers twice, and only the last of each counts.
 */
export function handlersFor(
  handlers: readonly Handler[],
  topic: string,
  nameOf: (handler: Handler) => string = (handler) => written(handler.step.name),
): Handler[] {
  const named = winner(handlers, (handler) => {
    return hasName(handler) && answersTo(handler, nameOf(handler), topic);
  });
  const listeners = handlers.filter((handler) => listensTo(handler, topic));
  const byPlace = new Map(
    [...listeners, ...(named ? [named] : [])].map((handler) => [
      formatPosition(handler.step.at) + nameOf(handler),
      handler,
    ]),
  );
  return [...byPlace.values()];
}

/** In Ansible an import gives way to the handlers in its file, so its own name is none to notify. */
export function hasName({ step }: Handler): boolean {
  const isImport = step.kind === 'block' && step.origin === 'import';
  return step.name !== undefined && !(isImport && step.settings.dialect === 'jinja');
}

/** Whether a topic is `name`, bare or after the short or the full name of the handler's role. */
export function answersTo({ role }: Handler, name: string, topic: string): boolean {
  const prefixes = role ? ['', `${role.name} : `, `${fullRoleName(role)} : `] : [''];
  return prefixes.some((prefix) => prefix + name === topic);
}

export function listensTo(handler: Handler, topic: string): boolean {
  return handler.listen.some((heard) => answersTo(handler, heard, topic));
}

/** As in Ansible, the last role or play that has a fitting handler wins, with the first one in its list. */
export function winner(handlers: readonly Handler[], fits: (handler: Handler) => boolean): Handler | undefined {
  const fitting = handlers.filter(fits);
  return fitting.find(({ role }) => role === fitting.at(-1)?.role);
}

/** What to do about a name that Jinja content has among its handlers, but not on one that can be notified. */
function whyUnreachable(handlers: readonly Handler[], topic: string): string | undefined {
  const isNamed = ({ name, settings }: Step): boolean => settings.dialect === 'jinja' && name === topic;
  const holder = handlers.find(({ step }) => [...walk(step)].some(isNamed))?.step;
  if (!holder) return undefined;
  return holder.kind === 'include'
    ? 'That is a task in a file that a handler includes. Notify that handler.'
    : 'That is an import. Notify the handlers in its file, or use include_tasks.';
}

export function unknownHandlerFix(handlers: readonly Handler[], topic: string): string {
  const known = handlers.flatMap((handler) => [written(handler.step.name), ...handler.listen]);
  return (
    whyUnreachable(handlers, topic) ??
    didYouMean(topic, known) ??
    'Add a handler with that name, or one that listens to it.'
  );
}

/** Reports each `notify` that no handler can answer. */
export function checkNotifications(play: Play, problems: Problems): void {
  const steps = stepsOf(play);
  // A role whose name is templated brings handlers that are not known yet, and so may a file that includes one.
  if (steps.some((step) => step.kind === 'include' && step.keyword === 'include_role' && !step.body)) return;
  const patterns = play.handlers.flatMap(({ step: { name } }) =>
    name instanceof Deferred ? [namePattern(name.source)] : [],
  );
  const mayNotRun = ({ settings }: Step): boolean => settings.dialect === 'jinja' && settings.when.length > 0;
  const unconditional = new Set(steps.filter((step) => !mayNotRun(step)).flatMap((step) => step.settings.notify));
  for (const notify of new Set(steps.flatMap((step) => step.settings.notify))) {
    const { topics, at } = notify;
    if (typeof topics !== 'string' || handlersFor(play.handlers, topics).length > 0) continue;
    if (patterns.some((pattern) => pattern.test(topics))) continue;
    // Such a name is no slip: it fails only a task that changes something, and in older releases of Ansible none.
    const isExcused = play.allowsMissingHandlers || whyUnreachable(play.handlers, topics) !== undefined;
    const severity = unconditional.has(notify) && !isExcused ? 'error' : 'warning';
    problems.add({
      severity,
      message: `there is no handler "${topics}"`,
      at,
      fix: unknownHandlerFix(play.handlers, topics),
    });
  }
}

/** What a templated name could render to. */
function namePattern(source: string): RegExp {
  const literals = source.split(/\{[{%].*[}%]\}/s).map((part) => part.replace(/[^\w ]/g, '\\$&'));
  return new RegExp(`${literals.join('.*')}$`, 's');
}
