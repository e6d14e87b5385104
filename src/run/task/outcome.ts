import { type Diagnostic, InputError } from '../../document/diagnostic.js';
import { type Dict, put, type Value } from '../../document/value.js';
import { ArgumentError } from '../../modules/arguments.js';
import { type Diff, type Module, type Result, TaskFailure } from '../../modules/module.js';
import type { Condition, Step } from '../../playbook/model.js';
import { stepName } from '../../playbook/names.js';
import { failuresHaveException } from '../../template/release.js';
import type { Scope } from '../../template/template.js';
import { toText } from '../../template/text.js';
import { ShellError, UnreachableError } from '../../transport/connection.js';
import { resolveRaw } from '../../vars/resolve.js';
import type { Status } from '../events.js';

/** How a task, or one item of its loop, ended on one host. */
export interface Outcome {
  /** As `register` sees it. */
  readonly result: Dict;
  /** Why it was skipped, in more words than the result has. */
  readonly reason?: string;
  /** The `when` that it was skipped for. */
  readonly unmet?: Condition;
  readonly diffs?: readonly Diff[];
  readonly diagnostics?: readonly Diagnostic[];
  readonly delegate?: string;
  /** Set if an earlier try made a change, which the last one no longer shows. */
  readonly changedEarlier?: boolean;
  /** Set if it failed or was cut off while it was changing the host. */
  readonly cutOff?: boolean;
  /** Set if the module never gave a verdict, so that `failed_when` has nothing to overrule. */
  readonly broken?: boolean;
  /** Set for a failure that passes by every `rescue`. */
  readonly beyondRescue?: boolean;
  /** Set if its tries ran out while `failed_when` was false. The result then says `failed`, and the host goes on. */
  readonly overruled?: boolean;
  /** For an item of a loop, the variables that it had. */
  readonly scope?: Scope;
  readonly items?: readonly { readonly label: string; readonly outcome: Outcome }[];
}

export function statusOf({ result, overruled }: Outcome): Status {
  if (result.unreachable) return 'unreachable';
  if (result.failed && !overruled) return 'failed';
  if (result.skipped) return 'skipped';
  return result.changed ? 'changed' : 'ok';
}

export function skipped(reason: string, more: Dict = {}): Outcome {
  return { reason, result: { changed: false, skipped: true, ...more } };
}

/** A module's result with the keys that every registered result has. */
export function completed(given: Result): Dict {
  const result: Dict = { changed: false };
  for (const [key, value] of Object.entries(given)) if (value !== undefined) put(result, key, value);
  if (!result.skipped) result.failed ??= false;
  for (const stream of ['stdout', 'stderr']) {
    const text = result[stream];
    if (typeof text === 'string')
      result[`${stream}_lines`] ??= text === '' ? [] : text.replace(/\r?\n$/, '').split(/\r?\n/);
  }
  return result;
}

/** What Ansible's `exception` says unless tracebacks are asked for. */
export const NO_TRACEBACK = '(traceback unavailable)';

/** The outcome with the `exception` that Jinja content finds in a failed result. */
export function withException(outcome: Outcome, { settings }: Step): Outcome {
  if (!outcome.result.failed || settings.dialect !== 'jinja' || !failuresHaveException()) return outcome;
  return { ...outcome, result: { ...outcome.result, exception: outcome.result.exception ?? NO_TRACEBACK } };
}

/** The result of a failure that `failed_when` has overruled, in Jinja content. */
export function withExceptionSuppressed({ exception = NO_TRACEBACK, ...result }: Dict): Dict {
  return { ...result, failed_when_suppressed_exception: exception };
}

/** Diffs as `register` shows them. */
export function registeredDiff(diffs: readonly Diff[], { singleDiff }: Module): Value {
  const all = diffs.map(({ path, before, after }) => ({
    before,
    after,
    ...(path !== undefined && { before_header: path, after_header: path }),
  }));
  return singleDiff ? (all[0] ?? {}) : all;
}

/** Whatever went wrong in a task fails that task on that host, and nothing else. */
export function outcomeOfError(error: unknown): Outcome {
  const failure = (msg: Value): Dict => ({ changed: false, failed: true, msg });
  if (error instanceof TaskFailure)
    return { result: completed({ ...error.details, failed: true, msg: error.message }) };
  if (error instanceof InputError)
    return { result: failure(error.message), diagnostics: error.diagnostics, broken: true };
  if (error instanceof ArgumentError) return { result: failure([error.message, error.fix].filter(Boolean).join('. ')) };
  if (error instanceof UnreachableError) {
    const msg =
      error.message +
      (error.outcomeUnknown ? '. Whether the task took effect is unknown, so it was not run again' : '');
    return { result: { changed: false, unreachable: true, msg }, broken: true, cutOff: error.outcomeUnknown };
  }
  return {
    result: failure(error instanceof Error ? error.message : String(error)),
    broken: true,
    cutOff: error instanceof ShellError,
  };
}

/** A step's name with its variables filled in, or as written if they are not all known. */
export function displayName(step: Step, scope: Scope): string {
  if (step.name === undefined || typeof step.name === 'string') return stepName(step);
  try {
    return toText(resolveRaw(step.name, scope));
  } catch (error) {
    if (error instanceof InputError) return stepName(step);
    throw error;
  }
}
