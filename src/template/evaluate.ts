import { lazyDict } from '../document/lazy-dict.js';
import { didYouMean } from '../document/suggest.js';
import { own, put } from '../document/value.js';
import { entry, item, noSuchItem, pathItem, slice } from './access.js';
import { type Builtin, checkAndInvoke, checkCall, invoke, mapping, NO_NAMED, number } from './builtin.js';
import {
  Callable,
  copy,
  type Data,
  defined,
  describe,
  float,
  isFloat,
  isMapping,
  iterate,
  type Mapping,
  Special,
  stored,
  truthy,
  tuple,
  Undefined,
  UndefinedUse,
} from './data.js';
import { type Evaluator, type Frame, inBranch, placed, readMember, readVariable, type Unit } from './frame.js';
import { GLOBALS } from './globals.js';
import { checkNamesIn, requireBuiltin } from './library.js';
import { compileCapture, compileMacro } from './macro.js';
import { findMethod, MUTATING_METHODS } from './methods.js';
import { ARITHMETIC, COMPARISONS } from './operators.js';
import { type NoteUnknown, pluginCall } from './plugins.js';
import { GUARDS, spelling } from './reads.js';
import { shortName } from './short-name.js';
import { Fault, SealedError } from './source.js';
import { type Arguments, constantText, type Expression, NO_ARGUMENTS } from './syntax.js';
import type { Scope } from './template.js';
import { keyText } from './text.js';

type Node<Kind extends Expression['kind']> = Expression & { kind: Kind };

/** Turns an expression into a function, once. No source text is generated, and nothing is passed to `eval`. */
export function compileNode(node: Expression, unit: Unit): Evaluator {
  const branches = node.kind === 'choice' || node.kind === 'and' || node.kind === 'or' || node.kind === 'macro';
  return branches ? inBranch(unit, () => evaluatorOf(node, unit)) : evaluatorOf(node, unit);
}

function evaluatorOf(node: Expression, unit: Unit): Evaluator {
  switch (node.kind) {
    case 'literal':
      return () => node.value;
    case 'name':
      return compileName(node, unit);
    case 'list':
    case 'tuple': {
      const items = node.items.map((child) => compileNode(child, unit));
      const build = (frame: Frame): Data[] => items.map((child) => stored(child(frame)));
      return node.kind === 'list' ? build : (frame) => tuple(build(frame));
    }
    case 'dict': {
      const entries = node.entries.map(([key, value]) => [compileNode(key, unit), compileNode(value, unit)] as const);
      return (frame) => Object.fromEntries(entries.map(([key, value]) => [keyText(key(frame)), stored(value(frame))]));
    }
    case 'attribute':
      return compileAccess(node.target, () => node.name, unit);
    case 'item':
      return compileAccess(node.target, compileNode(node.key, unit), unit);
    case 'slice': {
      const target = compileNode(node.target, unit);
      const bounds = node.bounds.map((bound) => bound && compileNode(bound, unit));
      return (frame) =>
        slice(
          target(frame),
          bounds.map((bound) => bound?.(frame) ?? null),
        );
    }
    case 'not': {
      const operand = compileNode(node.operand, unit);
      return (frame) => !truthy(operand(frame));
    }
    case 'negative':
    case 'positive': {
      const operand = compileNode(node.operand, unit);
      return (frame) => {
        const value = operand(frame);
        const result = number.read(value) * (node.kind === 'negative' ? -1 : 1);
        return isFloat(value) ? float(result) : result + 0;
      };
    }
    case 'and':
    case 'or': {
      const [left, right] = [compileNode(node.left, unit), compileNode(node.right, unit)];
      const stopsAt = node.kind === 'or';
      return (frame) => {
        const value = left(frame);
        return truthy(value) === stopsAt ? value : right(frame);
      };
    }
    case 'arithmetic': {
      const [left, right] = [compileNode(node.left, unit), compileNode(node.right, unit)];
      const operate = ARITHMETIC[node.operator];
      return (frame) => operate(left(frame), right(frame));
    }
    case 'compare':
      return compileComparison(node, unit);
    case 'choice': {
      const [condition, chosen] = [compileNode(node.condition, unit), compileNode(node.chosen, unit)];
      const otherwise = node.otherwise ? compileNode(node.otherwise, unit) : (): Data => '';
      return (frame) => (truthy(condition(frame)) ? chosen(frame) : otherwise(frame));
    }
    case 'call':
      return compileCall(node, unit);
    case 'filter':
    case 'test':
    case 'helper':
      return compileBuiltin(node, unit);
    case 'capture':
      return compileCapture(node.body, unit);
    case 'macro':
      return compileMacro(node, unit);
  }
}

function bound(name: string, target: Builtin, frame: Frame, ...self: Data[]): Callable {
  return new Callable(name, (positional, named) =>
    checkAndInvoke(name, target, [...self, ...positional], named, frame.run.scope),
  );
}

/** Ansible's `vars`, for a name that is worked out: `vars[prefix ~ '_port']`. */
function allVariables(scope: Scope): Mapping {
  const has = (name: string): boolean => readVariable(scope, name) !== undefined;
  return lazyDict({ has, keys: () => scope.names(), get: (name) => scope.get(name) });
}

function compileName({ name, within, offset }: Node<'name'>, unit: Unit): Evaluator {
  const place = { source: unit.source, offset };
  const variable = (frame: Frame): Data => {
    const { run } = frame;
    let value = frame.get(name);
    if (value === undefined) value = run.copies?.get(name);
    if (value !== undefined) return value;
    value = readVariable(run.scope, name, place);
    if (value === undefined && name === 'vars') value = allVariables(run.scope);
    if (value === undefined) {
      return new Undefined(
        () => ({ message: `"${name}" is undefined`, fix: didYouMean(name, run.scope.names()) }),
        place,
      );
    }
    if (!run.copies) return value;
    value = copy(value);
    run.copies.set(name, value);
    return value;
  };
  if (!within) return variable;
  return (frame) => {
    for (const holder of within) {
      const current = frame.get(holder);
      const value = isMapping(current) ? entry(current, name) : undefined;
      if (value !== undefined) return value;
    }
    return variable(frame);
  };
}

function compileAccess(targetNode: Expression, key: Evaluator, unit: Unit, read: typeof item = item): Evaluator {
  const target = compileNode(targetNode, unit);
  const place = { source: unit.source, offset: targetNode.offset };
  const variable = targetNode.kind === 'name' && !targetNode.within ? targetNode.name : undefined;
  return (frame) => {
    const name = defined(key(frame));
    const alone = variable && frame.run.scope.asAnsible ? readMember(frame, variable, name, place) : undefined;
    if (alone !== undefined) return alone;
    const holder = target(frame);
    const value = read(holder, name);
    return value === undefined ? new Undefined(() => noSuchItem(holder, name, spelling(targetNode)), place) : value;
  };
}

function compileComparison(node: Node<'compare'>, unit: Unit): Evaluator {
  const first = compileNode(node.left, unit);
  const rest = node.rest.map(([operator, operand]) => ({
    holds: COMPARISONS[operator],
    next: compileNode(operand, unit),
  }));
  return (frame) => {
    let left = first(frame);
    for (const { holds, next } of rest) {
      const right = next(frame);
      if (!holds(left, right)) return false;
      left = right;
    }
    return true;
  };
}

/** Gives the encrypted text of a vault value that cannot be opened. */
function compileSealed(node: Expression, unit: Unit): Evaluator {
  const value = compileNode(node, unit);
  return (frame) => {
    try {
      return value(frame);
    } catch (error) {
      if (error instanceof SealedError && node.kind === 'name') return error.sealed;
      throw error;
    }
  };
}

function compileArguments(
  args: Arguments,
  unit: Unit,
  compileFirst: typeof compileNode = compileNode,
): [(frame: Frame) => Data[], (frame: Frame) => Mapping] {
  const positional = args.positional.map((value, index) => (index === 0 ? compileFirst : compileNode)(value, unit));
  const named = args.named.map(([name, value]) => [name, compileNode(value, unit)] as const);
  const repeated = named.find(([name], index) => named.findIndex(([other]) => other === name) < index)?.[0];
  const spread = args.spread && compileNode(args.spread, unit);
  const spreadNamed = args.spreadNamed && compileNode(args.spreadNamed, unit);
  return [
    (frame) => {
      const values = positional.map((value) => value(frame));
      return spread ? values.concat(iterate(spread(frame))) : values;
    },
    (frame) => {
      if (named.length === 0 && !spreadNamed) return NO_NAMED;
      if (repeated && frame.run.scope.asAnsible) throw new Fault(`the argument "${repeated}" is given twice`);
      const values: Mapping = {};
      for (const [name, value] of named) put(values, name, stored(value(frame)));
      return spreadNamed ? { ...values, ...mapping.read(spreadNamed(frame)) } : values;
    },
  ];
}

/** A failure in a filter or a function points at its name. An undefined value knows its own place. */
function placedAt(error: unknown, unit: Unit, offset: number, name?: string): unknown {
  if (error instanceof UndefinedUse) return error;
  const isUnnamed = name && error instanceof Fault && !error.message.includes(name);
  return placed(isUnnamed ? new Fault(`${name}: ${error.message}`, error.fix) : error, unit.source, offset);
}

/** `a if b` with no `else` prints as nothing, but `default` and `defined` see it as undefined. */
function withUndefinedElse(args: Arguments): Arguments {
  const [first, ...others] = args.positional;
  if (first?.kind !== 'choice' || first.otherwise) return args;
  const { offset } = first;
  const otherwise: Expression = {
    kind: 'call',
    target: { kind: 'name', name: 'undef', offset },
    args: NO_ARGUMENTS,
    offset,
  };
  return { ...args, positional: [{ ...first, otherwise }, ...others] };
}

function noteIn({ unknown, source }: Unit, offset: number): NoteUnknown {
  return (name) => void unknown.push({ ...name, at: source.position(offset) });
}

function compileBuiltin(node: Node<'filter' | 'test' | 'helper'>, unit: Unit): Evaluator {
  const { kind, name, args, offset } = node;
  const [first, second] = args.positional;
  if (
    kind === 'helper' &&
    name === 'get' &&
    first &&
    second &&
    args.positional.length === 2 &&
    args.named.length === 0
  ) {
    return compileAccess(first, compileNode(second, unit), unit, pathItem);
  }
  const isDynamic = args.spread !== undefined || args.spreadNamed !== undefined;
  let target: Builtin;
  try {
    target = requireBuiltin(kind, name, noteIn(unit, offset));
    if (!isDynamic)
      checkCall(
        name,
        target,
        args.positional.length,
        args.named.map(([key]) => key),
      );
    checkNamesIn(name, args.positional.map(constantText), noteIn(unit, offset));
  } catch (error) {
    throw placed(error, unit.source, offset);
  }
  const [positional, named] = compileArguments(
    GUARDS.test(name) ? withUndefinedElse(args) : args,
    unit,
    shortName(name) === 'unvault' ? compileSealed : compileNode,
  );
  return (frame) => {
    const values = positional(frame);
    const options = named(frame);
    const { scope } = frame.run;
    try {
      if (scope.asAnsible && kind !== 'helper' && scope.plugins?.replaces(kind, name))
        return invoke(pluginCall({ kind, name }), values, options, scope);
      if (isDynamic) checkCall(name, target, values.length, Object.keys(options));
      return invoke(target, values, options, scope);
    } catch (error) {
      throw placedAt(error, unit, offset, name);
    }
  };
}

function compileCallee(node: Expression, unit: Unit): Evaluator {
  if (node.kind !== 'attribute') return compileNode(node, unit);
  const { name } = node;
  const target = compileNode(node.target, unit);
  if (MUTATING_METHODS.has(name)) unit.mutates = true;
  return (frame) => {
    const self = target(frame);
    const method = self instanceof Special ? undefined : findMethod(self, name);
    if (method) return bound(name, method, frame, self);
    const value = item(self, name);
    if (value === undefined) throw new Fault(`${describe(self)} has no method "${name}"`);
    return value;
  };
}

function compileCall(node: Node<'call'>, unit: Unit): Evaluator {
  const callee = compileCallee(node.target, unit);
  const name = node.target.kind === 'name' ? node.target.name : undefined;
  const global = name === undefined ? undefined : own(GLOBALS, name);
  try {
    if (name && global) checkNamesIn(name, node.args.positional.map(constantText), noteIn(unit, node.offset));
  } catch (error) {
    throw placed(error, unit.source, node.offset);
  }
  const [positional, named] = compileArguments(node.args, unit);
  return (frame) => {
    try {
      // A variable named `namespace` or `query` is common, and must not hide the function.
      const target =
        name && global && !(frame.get(name) instanceof Callable) ? bound(name, global, frame) : callee(frame);
      if (target instanceof Undefined) return target;
      if (!(target instanceof Callable)) throw new Fault(`${describe(target)} cannot be called`);
      const result = target.call(positional(frame), named(frame));
      return frame.run.copies && global && name !== 'dict' ? copy(result) : result;
    } catch (error) {
      throw placedAt(error, unit, node.offset);
    }
  };
}
