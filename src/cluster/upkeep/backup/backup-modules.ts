import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDict } from '../../../document/value.js';
import { controllerTemporary } from '../../../modules/files/temporary.js';
import { defineModule, TaskFailure } from '../../../modules/module.js';
import { stamp } from '../../etcd/plan/snapshot.js';
import { controllerPath } from '../../etcd/settings.js';
import { currentPlan } from '../../modules/current-plan.js';
import { bulleted, findingsOf, hostOf, NOT_OBSERVED, statusOf } from '../../modules/findings.js';
import { ask, lastLine } from '../../observe/answers.js';
import { hostsIn } from '../../settings/kubernetes.js';
import { readSettings, settingFaults } from '../../settings/read.js';
import { readArchive } from './archive.js';
import { backupIn } from './backup.js';
import { download } from './download.js';
import { TIMER_FILES } from './paths.js';
import { backupSettings, timerSettings } from './settings.js';
import { cannotBackUp, environmentFor, readTimer, timerQuestions, timerRows } from './timer.js';
import { upgradeBackup } from './upgrade.js';
import { isControlPlane } from './upkeep.js';

export const backupPlan = defineModule({
  name: 'backup_plan',
  description: 'Returns the `file` for a backup, the `hosts` to try, and the `environment` of its script.',
  example: 'backup_plan:',
  args: {},
  control: true,
  checkVariables: (scope, { complete }) => settingFaults(backupSettings, scope, complete),
  plan(_, context) {
    const settings = readSettings(backupSettings, context.scope);
    const { cluster } = statusOf(context);
    if (!cluster) throw new TaskFailure(NOT_OBSERVED);
    const obstacle = cannotBackUp(cluster);
    if (obstacle) throw new TaskFailure(obstacle);
    const file = controllerPath(settings.backup_file || `cluster-${stamp(new Date())}.tar.gz`);
    if (existsSync(file)) throw new TaskFailure(`${file} exists. Give backup_file the name of a new file.`);
    const hosts = [...new Set([cluster.delegate, ...hostsIn(context.scope, 'kube_control_plane')])];
    return { result: { file, hosts, environment: environmentFor('manual', settings, cluster) } };
  },
});

export const backupSaved = defineModule({
  name: 'backup_saved',
  description: "Returns the `host` and the `path` of the archive that was saved, or fails with each host's reason.",
  example: 'backup_saved: { results: "{{ backup_tries.results }}" }',
  args: {
    results: { type: 'list', required: true, description: 'The results of a loop of backup.sh over the hosts.' },
  },
  control: true,
  plan({ results }, { warn }) {
    const tries = results.filter(isDict);
    const saved = tries.find(({ rc }) => rc === 0);
    const reasons = tries
      .filter((each) => each !== saved)
      .map(({ item, stderr, msg }) => `${item}: ${lastLine(String(stderr || msg || 'no answer'))}`);
    if (!saved) throw new TaskFailure(bulleted('No control-plane host could save a backup:', reasons));
    if (reasons.length > 0) warn(bulleted('These hosts could not save a backup:', reasons));
    return { result: { host: saved.item, path: lastLine(String(saved.stdout)) } };
  },
});

export const backupDownload = defineModule({
  name: 'backup_download',
  description: 'Copies an archive to the controller with mode 0600. It gets its name once a restore could read it.',
  example: 'backup_download: { src: /var/backups/kubernetes/archive.tar.gz, dest: /srv/cluster.tar.gz }',
  args: {
    src: { type: 'str', required: true, description: 'The archive on the host.' },
    dest: { type: 'str', required: true, description: 'The full path on the controller.' },
  },
  volatile: true,
  writesOnController: true,
  plan: ({ src, dest }) => ({
    result: { changed: true, dest },
    async apply(host) {
      let temporary = '';
      try {
        mkdirSync(dirname(dest), { recursive: true, mode: 0o700 });
        temporary = controllerTemporary(dirname(dest));
        await download(host, src, temporary);
        backupIn(await readArchive(temporary, `The copy of ${src}`));
        renameSync(temporary, dest);
        return undefined;
      } catch (error) {
        if (!(error as NodeJS.ErrnoException).syscall) throw error;
        throw new TaskFailure(`could not write ${dest} on the controller: ${(error as Error).message}`);
      } finally {
        if (temporary) rmSync(temporary, { force: true });
      }
    },
  }),
});

export const backupTimer = defineModule({
  name: 'backup_timer',
  description:
    "Reads the host's timer for backups. Returns as `work` whether to `install` or `remove` it, with what its units hold.",
  example: 'backup_timer:',
  args: {},
  control: true,
  volatile: true,
  async plan(_, context) {
    const declared = readSettings(timerSettings, context.scope);
    const schedule = isControlPlane(context.scope) ? declared.backup_schedule : '';
    const settings = { ...declared, backup_schedule: schedule };
    const { cluster } = statusOf(context);
    const answers = await ask(context, timerQuestions(schedule));
    const rows = timerRows({ host: hostOf(context), settings, cluster, answers });
    const refusal = rows.find(({ phase }) => phase === 'refused');
    if (refusal) throw new TaskFailure(`backup_schedule ${refusal.action}`);
    return {
      result: {
        work: rows.length === 0 ? 'none' : schedule ? 'install' : 'remove',
        schedule,
        environment: environmentFor('timer', settings, cluster),
        files: TIMER_FILES,
        failure: readTimer(answers.backupTimer)?.failure ?? '',
      },
    };
  },
});

export const backupBeforeUpgrade = defineModule({
  name: 'backup_before_upgrade',
  description: 'Returns the `host` that saves a backup before the upgrade, or a `skip_reason`. Run it once.',
  example: 'backup_before_upgrade:',
  args: {},
  control: true,
  plan(_, context) {
    const { situation, steps } = currentPlan(context);
    const { settings, controlPlaneHosts } = situation.declared;
    if (!settings.backup_before_upgrade) return { result: { host: '', skip_reason: 'backup_before_upgrade is false' } };
    const planes = controlPlaneHosts.flatMap((host) => {
      const observed = findingsOf(context).observed(host);
      return observed?.membership.member ? [[host, observed] as const] : [];
    });
    const environment = environmentFor('upgrade', settings, situation.cluster);
    return { result: { ...upgradeBackup(planes, steps.upgrade.to), environment } };
  },
});
