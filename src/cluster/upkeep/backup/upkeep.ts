import { unlessFaulty } from '../../../document/diagnostic.js';
import type { Scope } from '../../../template/template.js';
import { existing, linesOf } from '../../observe/answers.js';
import { bareRow, refused } from '../../reconfigure/row.js';
import { hostsIn } from '../../settings/kubernetes.js';
import { readSome } from '../../settings/read.js';
import type { Upkeep } from '../upkeep.js';
import { RESTORE_PATHS } from './paths.js';
import { timerSettings } from './settings.js';
import { timerQuestions, timerRows } from './timer.js';

export const isControlPlane = (scope: Scope): boolean =>
  hostsIn(scope, 'kube_control_plane').includes(String(scope.get('inventory_hostname')));

const CUT_OFF = refused('backup', 'Run playbooks/restore-cluster.yaml again.');

export const backupUpkeep: Upkeep = {
  questions(scope, _, { steps }) {
    if (steps !== 'kubeadm') return {};
    if (!isControlPlane(scope)) return timerQuestions('');
    const schedule = unlessFaulty(() => readSome(timerSettings, ['backup_schedule'], scope).backup_schedule);
    return { ...timerQuestions(schedule ?? ''), restoring: existing([RESTORE_PATHS.marker]) };
  },
  rows({ declared, cluster, host: { upkeep: answers } }) {
    const { host, settings } = declared;
    const { backup_keep, backup_dir } = settings;
    const backup_schedule = declared.isControlPlane ? settings.backup_schedule : '';
    const isCutOff = answers.restoring && linesOf(answers.restoring, 'the list of files').length > 0;
    return [
      ...(isCutOff ? [bareRow(host, 'the restore', 'cut off', 'finished', CUT_OFF)] : []),
      ...timerRows({ host, settings: { backup_schedule, backup_keep, backup_dir }, cluster, answers }),
    ];
  },
};
