import type { Module } from '../../../modules/module.js';
import { backupBeforeUpgrade, backupDownload, backupPlan, backupSaved, backupTimer } from './backup-modules.js';
import {
  restoreConfirm,
  restoreFiles,
  restoreOpen,
  restorePart,
  restorePlan,
  restoreSurvey,
} from './restore-modules.js';

export const backupModules: readonly Module[] = [
  ...[backupPlan, backupSaved, backupDownload, backupTimer, backupBeforeUpgrade],
  ...[restoreOpen, restoreSurvey, restorePlan, restorePart, restoreConfirm, restoreFiles],
];
