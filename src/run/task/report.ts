import { InputError } from '../../document/diagnostic.js';
import { concealLines } from '../../document/read.js';
import { excessOf } from '../../document/size.js';
import type { Dict } from '../../document/value.js';
import type { OptionName, Step } from '../../playbook/model.js';
import { stepName } from '../../playbook/names.js';
import { roleOf } from '../../playbook/walk.js';
import type { Scope } from '../../template/template.js';
import { toText } from '../../template/text.js';
import { valueLayer } from '../../vars/resolve.js';
import type { HostScope } from '../../vars/resolver.js';
import type { TaskEvent, TaskIdentity } from '../events.js';
import { flagOption } from '../keywords.js';
import type { RunState } from '../run-state.js';
import { type FailureScope, takeOut } from '../schedule/failure-scope.js';
import type { PlayHost } from '../schedule/play-state.js';
import { maskDiff } from './mask-diff.js';
import { displayName, NO_TRACEBACK, type Outcome, outcomeOfError, statusOf } from './outcome.js';

const HIDDEN = 'the details are hidden by no_log';

/** One step on one host, from its start to its report. */
export class StepReport {
  readonly identity: TaskIdentity;
  /** Whether no_log is on. It is also on if it cannot be worked out. */
  readonly hidden: boolean;
  private readonly run: RunState;
  private readonly startMs: number;

  constructor(
    private readonly step: Step,
    readonly host: PlayHost,
    readonly scope: HostScope,
    private readonly context: { readonly failures: FailureScope; readonly handler?: boolean },
  ) {
    this.run = host.run;
    this.startMs = this.run.now();
    this.hidden = this.flag('no_log', true) ?? false;
    const task = this.run.mask(this.hidden ? stepName(step) : displayName(step, scope));
    this.identity = { host: host.name, task, role: roleOf(step)?.name ?? null, step: this.run.numberOf(step) };
  }

  /** Reports the outcome, counts it, and fails the host if it should. `sharers` stand or fall with it. */
  conclude(outcome: Outcome, sharers: readonly PlayHost[] = [this.host]): void {
    const { failures } = this.context;
    const status = statusOf(outcome);
    const bad = status === 'failed' || status === 'unreachable';
    // A loop may have both kinds, and each needs its own leave.
    const excused = (key: 'failed' | 'unreachable', name: OptionName): boolean =>
      (outcome.items?.map((item) => item.outcome) ?? [outcome]).every(
        (part) => statusOf(part) !== key || this.flag(name, false, part.scope) === true,
      );
    const ignored = bad && excused('failed', 'ignore_errors') && excused('unreachable', 'ignore_unreachable');
    const rescued = !ignored && status === 'failed' && failures.rescues && !outcome.beyondRescue;
    const { counts, stats } = this.run.host(this.host.name);
    if (ignored) stats.ignored++;
    else if (rescued) stats.rescued++;
    else counts[status]++;
    // In Ansible, a role has run only on the host that ran its run_once task.
    const runners = this.step.settings.dialect === 'jinja' ? [this.host] : sharers;
    if (status !== 'skipped') for (const host of runners) host.tasksRun++;
    this.run.emit(Object.assign(this.event(outcome), ignored && { ignored }, rescued && { rescued }));
    if (ignored) failures.excused.add(this.host);
    if (!bad || ignored) return;
    const fatal = this.flag('any_errors_fatal', true) ?? this.run.prepared.config?.anyErrorsFatal ?? false;
    if (status === 'unreachable') takeOut(this.host, 'unreachable', fatal);
    const action = moduleName(this.step);
    const blame = valueLayer('the failed task', {
      ansible_failed_task: { name: this.identity.task, action },
      ansible_failed_result: outcome.result,
    });
    for (const host of sharers) {
      this.run.resolver.setVars(host.name, 'set_fact', blame);
      failures.fail(host, fatal, outcome.beyondRescue);
    }
  }

  /** Reports a fault in something that a step needed, such as its lock or its `throttle`. */
  fault(error: unknown): void {
    this.conclude(outcomeOfError(error));
  }

  private flag(name: OptionName, ifBroken: boolean, scope: Scope = this.scope): boolean | undefined {
    try {
      return flagOption(this.step.settings, name, scope);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      if (name !== 'no_log')
        this.run.say('warning', `"${name}" counts as ${ifBroken}: ${error.message}`, { host: this.host.name });
      return ifBroken;
    }
  }

  private event(outcome: Outcome): TaskEvent {
    const { run, step, identity } = this;
    // No spreads: they took V8 longer than all else in a skipped task.
    const base = {
      type: 'task',
      host: identity.host,
      task: identity.task,
      role: identity.role,
      step: identity.step,
      status: statusOf(outcome),
      durationMs: run.now() - this.startMs,
      startMs: this.startMs,
      module: moduleName(step),
      at: step.at,
      handler: this.context.handler || undefined,
      delegate: outcome.delegate && run.mask(outcome.delegate),
    } as const;
    Object.assign(base, this.skippedWith(outcome));
    if (this.hidden) {
      const reason = base.status === 'ok' || base.status === 'changed' ? undefined : HIDDEN;
      for (const { at } of outcome.diagnostics ?? []) if (at) concealLines(at.file, at.line, at.line);
      // The place of a fault in the playbook gives nothing away, and is all that the user has to go on.
      return {
        ...base,
        reason,
        diagnostics: outcome.diagnostics?.map(({ severity, at }) => ({ severity, at, message: HIDDEN })),
      };
    }
    // A result may bring a secret that nothing has declared, and then show it again under another key.
    if (this.isShown(outcome) && !excessOf(outcome.result)) run.secrets.addNamed('', outcome.result);
    const mask = (text: string): string => run.mask(text);
    const diffs = outcome.diffs?.map((diff) => maskDiff(diff, mask));
    const items = outcome.items?.map((item) => ({
      label: mask(item.label),
      status: statusOf(item.outcome),
      reason: this.reason(item.outcome),
      result: this.shown(item.outcome),
    }));
    const telling = items?.find((item) => item.status === base.status && item.reason !== undefined);
    const diagnostics = outcome.diagnostics?.map((each) => run.secrets.maskDiagnostic(each));
    const result = items ? undefined : this.shown(outcome);
    return Object.assign(base, {
      reason: telling?.reason ?? this.reason(outcome),
      result,
      items,
      diffs: diffs?.length ? diffs : undefined,
      diagnostics,
    });
  }

  private skippedWith(outcome: Outcome): Pick<TaskEvent, 'skippedWith'> {
    const { play, name } = this.host.play;
    const { unmet } = outcome.items?.[0]?.outcome ?? outcome;
    if (!play.brief || !unmet || unmet.inRole || this.hidden || statusOf(outcome) !== 'skipped') return {};
    if (play.settings.when.includes(unmet)) return { skippedWith: { kind: 'play', name } };
    const includesRole = this.step.kind === 'include' && this.step.keyword === 'include_role';
    const role = this.step.settings.roles[0]?.name ?? (includesRole ? this.identity.task : undefined);
    return role === undefined || unmet.reason === undefined ? {} : { skippedWith: { kind: 'role', name: role } };
  }

  private reason(outcome: Outcome): string | undefined {
    const status = statusOf(outcome);
    if (status === 'ok' || status === 'changed') return undefined;
    const { skip_reason, msg } = outcome.result;
    const reason = (status === 'skipped' ? (outcome.reason ?? skip_reason) : undefined) ?? msg;
    return reason
      ? this.run.mask(Array.isArray(reason) ? reason.map(toText).join('\n') : toText(reason))
      : `the task ${status === 'skipped' ? 'had nothing to do' : status}`;
  }

  private isShown(outcome: Outcome): boolean {
    const status = statusOf(outcome);
    const showsResult = this.step.kind === 'task' && this.step.module.showsResult === true;
    return Boolean(this.run.settings.verbosity) || status === 'failed' || (showsResult && status !== 'skipped');
  }

  private shown(outcome: Outcome): Dict | undefined {
    const module = this.step.kind === 'task' ? this.step.module : undefined;
    if (!this.isShown(outcome)) return undefined;
    const loop = this.step.kind === 'task' ? this.step.loop : undefined;
    // An item stands behind its label, and included variables are rendered only when they are read.
    const left = [
      ...(loop ? [loop.variable, loop.indexVariable, 'ansible_loop', 'ansible_loop_var', 'ansible_index_var'] : []),
      module?.setsVariables === 'unknown' && 'ansible_facts',
      outcome.diffs && 'diff',
      // Warnings are events of their own.
      this.step.settings.dialect === 'jinja' && module?.showsResult && 'warnings',
      ...['exception', 'failed_when_suppressed_exception'].filter((key) => outcome.result[key] === NO_TRACEBACK),
    ];
    const asked = (key: string): boolean =>
      module?.showsResult === true &&
      !Object.hasOwn(outcome.result, 'msg') &&
      key === loop?.variable &&
      this.step.kind === 'task' &&
      this.step.expressions.get('var')?.[0]?.source === key;
    const entries = Object.entries(outcome.result).filter(([key]) => !left.includes(key) || asked(key));
    const showable = entries.map(([key, value]) => {
      const excess = excessOf(value);
      return [key, excess ? `(not shown: it ${excess})` : value];
    });
    return this.run.secrets.maskValue(Object.fromEntries(showable)) as Dict;
  }
}

function moduleName(step: Step): string {
  if (step.kind === 'task') return step.module.name;
  return step.kind === 'include' ? step.keyword : step.kind;
}
