// What a module may tell the run's reports, beside its task's result.
import type { Dict, Value } from '../../document/value.js';

/** Something declared that is not running, and that the run leaves so. `--fail-on-change` counts it. */
export type DifferenceEvent = {
  readonly type: 'difference';
  readonly host: string;
  readonly component: string;
  /** Null if no variable is behind it, as for a process that is missing. */
  readonly setting: string | null;
  readonly key: string;
  /** Null stands for "not set". */
  readonly running: Value;
  readonly declared: Value;
  /** What closing it would do, or why it cannot be closed. */
  readonly action: string;
};

/** The answer of a playbook that is run to ask something: lines for people, and the same as data. */
export type AnswerEvent = {
  readonly type: 'answer';
  readonly lines: string[];
  readonly data: Dict;
};

export type Finding = DifferenceEvent | AnswerEvent;
