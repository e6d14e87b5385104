import { own } from '../document/value.js';
import { entry } from './access.js';
import { Callable, type Data, expected, isMapping, iterate, missing, stored, truthy, tuple } from './data.js';
import { compileNode } from './evaluate.js';
import { type Evaluator, type Frame, Output, placed, type Step, type Unit } from './frame.js';
import { compileBlock, compileExtends, compileImport, compileInclude } from './include.js';
import { nested } from './limits.js';
import { EachLoop, Loop, Namespace } from './objects.js';
import { namesRead } from './reads.js';
import { Fault } from './source.js';
import type { Body, Expression, Statement, Target } from './syntax.js';

type Node<Kind extends Statement['kind']> = Statement & { kind: Kind };

/** Turns statements into one function that writes their output. */
export function compileBody(body: Body, unit: Unit, inLoop = false): Step {
  const parent = body.findIndex(({ kind }) => kind === 'extends');
  const steps = body.slice(0, parent < 0 ? undefined : parent + 1).map((node) => ({
    offset: node.offset,
    step:
      node.kind === 'extends'
        ? compileExtends(node, body.slice(parent + 1), unit)
        : compileStatement(node, unit, inLoop),
  }));
  return (frame, output) => {
    for (const { step, offset } of steps) {
      try {
        const jump = step(frame, output);
        if (jump) return jump;
      } catch (error) {
        throw placed(error, unit.source, offset);
      }
    }
    return undefined;
  };
}

function compileStatement(node: Exclude<Statement, { kind: 'extends' }>, unit: Unit, inLoop: boolean): Step {
  switch (node.kind) {
    case 'text':
      return (_, output) => void output.write(node.text);
    case 'output': {
      const value = compileNode(node.value, unit);
      return (frame, output) => void output.write(value(frame));
    }
    case 'do': {
      const value = compileNode(node.value, unit);
      return (frame) => void truthy(value(frame));
    }
    case 'if': {
      const condition = compileNode(node.condition, unit);
      const [body, otherwise] = [compileBody(node.body, unit, inLoop), compileBody(node.otherwise, unit, inLoop)];
      return (frame, output) => (truthy(condition(frame)) ? body(frame, output) : otherwise(frame, output));
    }
    case 'for':
      return compileFor(node, unit, inLoop);
    case 'each':
      return compileEach(node, unit);
    case 'set': {
      const value = compileNode(node.value, unit);
      return (frame) => void assign(frame, node.target, value(frame));
    }
    case 'with': {
      const bindings = node.bindings.map(([target, value]) => [target, compileNode(value, unit)] as const);
      const body = compileBody(node.body, unit, inLoop);
      return (frame, output) => {
        const inner = frame.child();
        for (const [target, value] of bindings) assign(inner, target, value(frame));
        return body(inner, output);
      };
    }
    case 'include':
      return compileInclude(node, unit);
    case 'import':
      return compileImport(node, unit);
    case 'block':
      return compileBlock(node, unit);
    case 'break':
    case 'continue': {
      const { kind } = node;
      if (!inLoop) throw unit.source.error(`"${kind}" is outside a loop`, node.offset);
      return () => kind;
    }
  }
}

function assign(frame: Frame, target: Target, value: Data): void {
  if (typeof target === 'string') frame.set(target, value);
  else if (Array.isArray(target)) {
    const values = iterate(value);
    if (values.length !== target.length) {
      throw new Fault(
        `cannot unpack ${values.length} values into ${target.length} names`,
        'Loop over a mapping with .items().',
      );
    }
    for (const [index, part] of target.entries()) assign(frame, part, values[index] ?? null);
  } else {
    const holder = frame.get(target.namespace);
    if (!(holder instanceof Namespace)) {
      throw new Fault(
        `"${target.namespace}" is not a namespace`,
        `Make it with {% set ${target.namespace} = namespace() %}.`,
      );
    }
    holder.values.set(target.attribute, value);
  }
}

function compileFor(node: Node<'for'>, unit: Unit, inLoop: boolean): Step {
  const source = compileNode(node.items, unit);
  const only = node.only && compileNode(node.only, unit);
  const [body, otherwise] = [compileBody(node.body, unit, true), compileBody(node.otherwise, unit, inLoop)];

  function pass(frame: Frame, item: Data): Frame {
    const inner = frame.child();
    assign(inner, node.target, item);
    return inner;
  }

  function run(frame: Frame, output: Output, value: Data, depth: number): ReturnType<Step> {
    const all = iterate(value);
    frame.run.spend(all.length);
    const items = all.filter((item) => !only || truthy(only(pass(frame, item))));
    if (items.length === 0) return otherwise(frame.child(), output);
    const recurse = (children: Data): Data => {
      const inner = new Output(unit.print);
      nested('a recursive loop', () => run(frame, inner, children, depth + 1));
      return inner.value;
    };
    const loop = new Loop(items, depth, node.recursive ? recurse : undefined);
    for (const item of items) {
      const inner = pass(frame, item);
      inner.set('loop', loop);
      if (body(inner, output) === 'break') break;
      loop.index++;
    }
    return undefined;
  }

  return (frame, output) => run(frame, output, source(frame), 0);
}

function compileEach(node: Node<'each'>, unit: Unit): Step {
  const source = compileNode(node.items, unit);
  const [body, otherwise] = [compileBody(node.body, unit), compileBody(node.otherwise, unit)];
  return (frame, output) => {
    const value = source(frame) ?? [];
    if (!Array.isArray(value) && !isMapping(value)) throw expected('a list or a mapping for #each', value);
    const keys = Array.isArray(value) ? [...value.keys()] : Object.keys(value);
    if (keys.length === 0) return otherwise(frame, output);
    frame.run.spend(keys.length);
    const loop = new EachLoop(keys.length);
    for (const key of keys) {
      const inner = frame.child();
      const item = (Array.isArray(value) ? value[loop.index] : entry(value, String(key))) ?? null;
      loop.key = key;
      inner.set(node.loop, loop);
      for (const name of node.item) inner.set(name, item);
      if (node.key) inner.set(node.key, key);
      body(inner, output);
      loop.index++;
    }
    return undefined;
  };
}

export function compileCapture(body: Body, unit: Unit): Evaluator {
  const step = compileBody(body, unit);
  return (frame) => {
    const output = new Output(unit.print);
    step(frame.child(), output);
    return output.value ?? '';
  };
}

export function compileMacro(node: Expression & { kind: 'macro' }, unit: Unit): Evaluator {
  const { name } = node;
  const parameters = node.parameters.map(([key, fallback]) => [key, fallback && compileNode(fallback, unit)] as const);
  const body = compileCapture(node.body, unit);
  const reads = namesRead(node.body);
  return (frame) =>
    new Callable(name, (positional, { caller, ...named }) => {
      const inner = frame.child();
      for (const [index, [key, fallback]] of parameters.entries()) {
        const given = index < positional.length ? positional[index] : own(named, key);
        if (index >= positional.length) delete named[key];
        if (given !== undefined) inner.set(key, given);
        else inner.set(key, fallback ? fallback(inner) : missing(`the macro ${name} was not given "${key}"`));
      }
      const extra = positional.slice(parameters.length).map(stored);
      const [unknown] = Object.keys(named);
      if (extra.length > 0 && !reads.has('varargs')) throw new Fault(`the macro ${name} is given too many arguments`);
      if (unknown && !reads.has('kwargs')) throw new Fault(`the macro ${name} has no argument "${unknown}"`);
      if (reads.has('varargs')) inner.set('varargs', tuple(extra));
      if (reads.has('kwargs')) inner.set('kwargs', named);
      if (caller !== undefined) inner.set('caller', caller);
      frame.run.spend(1);
      return nested(`the macro ${name}`, () => body(inner));
    });
}
