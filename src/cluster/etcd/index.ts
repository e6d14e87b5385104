import type { Module } from '../../modules/authoring.js';
import { etcdCa } from './modules/ca.js';
import { etcdDeclare } from './modules/declare.js';
import { etcdCompared, etcdDifferences } from './modules/differences.js';
import { etcdMember } from './modules/member.js';
import { etcdLastGood, etcdMembers, etcdProcess } from './modules/observe.js';
import { etcdPlan } from './modules/plan.js';
import { etcdSnapshot } from './modules/snapshot.js';
import { etcdSurvey } from './modules/survey.js';
import { etcdWait } from './modules/wait.js';

export const etcdModules: readonly Module[] = [
  etcdSurvey,
  etcdMembers,
  etcdProcess,
  etcdLastGood,
  etcdCa,
  etcdDeclare,
  etcdPlan,
  etcdCompared,
  etcdDifferences,
  etcdMember,
  etcdWait,
  etcdSnapshot,
];
