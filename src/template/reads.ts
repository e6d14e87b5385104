import { GLOBALS } from './globals.js';
import { argumentsOf, type Body, constantText, type Expression, type Statement, type Target } from './syntax.js';

/** One place where a template reads a variable. */
export interface Read {
  /** The variable's name and then the constant keys after it: `result.stdout` is `['result', 'stdout']`. */
  readonly path: readonly string[];
  readonly offset: number;
  /** The template copes if it is undefined: it goes to `default` or `defined`, or may be a key of an `#each` item. */
  readonly optional: boolean;
}

/** The filters and tests that are there to be given an undefined value. */
export const GUARDS = /^(?:ansible\.builtin\.)?(?:default|d|defined|undefined)$/;

/** An access as its target and its key, in either dialect. */
function accessOf(node: Expression): [target: Expression, key: Expression | string] | undefined {
  if (node.kind === 'attribute') return [node.target, node.name];
  if (node.kind === 'item') return [node.target, node.key];
  const [target, key] = node.kind === 'helper' && node.name === 'get' ? node.args.positional : [];
  return target && key ? [target, key] : undefined;
}

function pathOf(node: Expression): { root: Expression & { kind: 'name' }; path: string[] } | undefined {
  if (node.kind === 'name') return { root: node, path: [node.name] };
  const [target, key] = accessOf(node) ?? [];
  const text = typeof key === 'string' ? key : key?.kind === 'literal' ? String(key.value) : undefined;
  const parent = target && text !== undefined ? pathOf(target) : undefined;
  return parent && text !== undefined ? { root: parent.root, path: [...parent.path, text] } : undefined;
}

/** How to name an expression in a message, if it is a plain path. */
export function spelling(node: Expression): string | undefined {
  return pathOf(node)
    ?.path.join('.')
    .replace(/^this \d+/, 'this');
}

function namesOf(target: Target): string[] {
  if (Array.isArray(target)) return target.flatMap(namesOf);
  return typeof target === 'string' ? [target] : [];
}

function children(node: Expression): readonly (Expression | undefined)[] {
  switch (node.kind) {
    case 'list':
    case 'tuple':
      return node.items;
    case 'dict':
      return node.entries.flat();
    case 'slice':
      return [node.target, ...node.bounds];
    case 'not':
    case 'negative':
    case 'positive':
      return [node.operand];
    case 'and':
    case 'or':
    case 'arithmetic':
      return [node.left, node.right];
    case 'compare':
      return [node.left, ...node.rest.map(([, operand]) => operand)];
    case 'choice':
      return [node.chosen, node.condition, node.otherwise];
    default:
      return [];
  }
}

/** Every read of a variable that the template does not itself set, in written order. */
export function readsOf(template: Body): Read[] {
  const reads: Read[] = [];

  function expression(node: Expression | undefined, locals: ReadonlySet<string>, optional = false): void {
    if (!node) return;
    const { root, path } = pathOf(node) ?? {};
    const [target, key] = accessOf(node) ?? [];
    if (root && path) {
      if (root.name === 'vars' && path.length > 1) reads.push({ path: path.slice(1), offset: root.offset, optional });
      else if (!locals.has(root.name))
        reads.push({ path, offset: root.offset, optional: optional || Boolean(root.within) });
    } else if (target) {
      expression(target, locals, optional);
      if (typeof key !== 'string') expression(key, locals);
    } else if (node.kind === 'filter' || node.kind === 'test' || node.kind === 'helper') {
      for (const [index, child] of argumentsOf(node.args).entries()) {
        expression(child, locals, index === 0 && (optional || GUARDS.test(node.name)));
      }
      if (node.kind === 'helper') lookedUp(node.name, node.args.positional);
    } else if (node.kind === 'call') {
      const callee = node.target;
      if (callee.kind === 'name' && Object.hasOwn(GLOBALS, callee.name)) lookedUp(callee.name, node.args.positional);
      else expression(callee.kind === 'attribute' ? callee.target : callee, locals, optional);
      for (const child of argumentsOf(node.args)) expression(child, locals);
    } else if (node.kind === 'capture') body(node.body, new Set(locals));
    else if (node.kind === 'macro') {
      const inner = new Set([
        ...locals,
        node.name,
        'caller',
        'varargs',
        'kwargs',
        ...node.parameters.map(([name]) => name),
      ]);
      for (const [, fallback] of node.parameters) expression(fallback, inner);
      body(node.body, inner);
    } else for (const child of children(node)) expression(child, locals);
  }

  /** `lookup('vars', 'name')` reads a variable too. */
  function lookedUp(name: string, [plugin, ...terms]: readonly Expression[]): void {
    if (!['lookup', 'query', 'q'].includes(name) || !/(?:^|\.)vars$/.test(constantText(plugin) ?? '')) return;
    for (const term of terms) {
      const variable = constantText(term);
      if (variable) reads.push({ path: [variable], offset: term.offset, optional: true });
    }
  }

  function statement(node: Statement, locals: Set<string>): void {
    const inside = (...names: string[]): Set<string> => new Set([...locals, ...names]);
    if (node.kind === 'output' || node.kind === 'do' || node.kind === 'set') expression(node.value, locals);
    if (node.kind === 'include' || node.kind === 'extends' || node.kind === 'import') expression(node.name, locals);
    if (node.kind === 'set') for (const name of namesOf(node.target)) locals.add(name);
    else if (node.kind === 'import') {
      for (const name of node.alias ? [node.alias] : node.names.map(([, alias]) => alias)) locals.add(name);
    } else if (node.kind === 'if') {
      expression(node.condition, locals);
      const [first, second] = [body(node.body, inside()), body(node.otherwise, inside())];
      for (const name of first) if (second.has(name)) locals.add(name);
    } else if (node.kind === 'for' || node.kind === 'each') {
      expression(node.items, locals);
      const names = node.kind === 'for' ? ['loop', ...namesOf(node.target)] : [node.loop, node.key ?? '', ...node.item];
      if (node.kind === 'for') expression(node.only, inside(...names));
      body(node.body, inside(...names));
      body(node.otherwise, inside());
    } else if (node.kind === 'with') {
      for (const [, value] of node.bindings) expression(value, locals);
      body(node.body, inside(...node.bindings.flatMap(([target]) => namesOf(target))));
    } else if (node.kind === 'block') body(node.body, inside('super'));
  }

  function body(statements: Body, locals: Set<string>): Set<string> {
    for (const node of statements) statement(node, locals);
    return locals;
  }

  body(template, new Set());
  return reads;
}

export function namesRead(template: Body): Set<string> {
  return new Set(readsOf(template).map(({ path }) => path[0] ?? ''));
}
