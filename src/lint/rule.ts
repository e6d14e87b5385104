import type { Diagnostic, Position } from '../document/diagnostic.js';
import type { Step } from '../playbook/model.js';
import type { PlayView } from './play-view.js';

/** What a rule has against one step. */
export interface Objection {
  readonly step: Step;
  readonly at: Position;
  readonly message: string;
  readonly fix: string;
  readonly related?: Diagnostic['related'];
}

export interface Rule {
  readonly name: string;
  /** Set if it can judge one file of tasks without knowing what runs before and after it. */
  readonly local?: true;
  check(view: PlayView): Objection[];
}

export interface Finding extends Diagnostic {
  readonly rule: string;
}
