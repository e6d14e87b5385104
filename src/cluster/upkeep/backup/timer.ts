// The timer that takes backups on a control-plane host: what systemd runs, and how that differs from what is declared.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Value } from '../../../document/value.js';
import { packageRoot } from '../../../playbook/bundled.js';
import { type Script, sh } from '../../../transport/script.js';
import { sha256 } from '../../digest.js';
import { type Answer, parsed, textOf } from '../../observe/answers.js';
import { type Cluster, certificatesDir, hasExternalEtcd } from '../../observe/cluster.js';
import { type Row, refused } from '../../reconfigure/row.js';
import type { ValuesOf } from '../../settings/setting.js';
import { TIMER_FILES } from './paths.js';
import { EXTERNAL_WAY, type timerSettings } from './settings.js';

export type TimerSettings = ValuesOf<typeof timerSettings.settings>;

/** What backup.sh reads. */
export function environmentFor(
  reason: 'timer' | 'upgrade' | 'manual',
  { backup_dir, backup_keep }: Omit<TimerSettings, 'backup_schedule'>,
  cluster: Cluster | null,
): Record<'BACKUP_DIR' | 'KEEP' | 'PKI' | 'REASON', string> {
  const pki = cluster ? certificatesDir(cluster) : '/etc/kubernetes/pki';
  return { BACKUP_DIR: backup_dir, KEEP: String(backup_keep), PKI: pki, REASON: reason };
}

/** Why backup.sh cannot save this cluster, with the way out. Empty if it can. */
export function cannotBackUp(cluster: Cluster): string {
  if (hasExternalEtcd(cluster)) return `The cluster has an external etcd. ${EXTERNAL_WAY}`;
  return cluster.hasStaticPods
    ? ''
    : 'The control plane does not run as static pods. Back up its etcd where that runs.';
}

/** With no timer and no schedule, they start no process. */
export function timerQuestions(schedule: string): Record<string, Script> {
  const show = (unit: string, properties: string): Script =>
    sh`systemctl show ${`tsplay-backup.${unit}`} --property ${properties}`;
  return {
    backupTimer: sh`[ ! -e ${TIMER_FILES.timer} ] || {
  ${show('timer', 'ActiveState,UnitFileState,TimersCalendar,NeedDaemonReload')} &&
  shown=$(${show('service', 'Environment,Result,InvocationID,NeedDaemonReload')}) && printf '%s\n' "$shown" &&
  echo "Program=$(sha256sum 2>/dev/null <${TIMER_FILES.program})" &&
  case $shown in *Result=success*) ;; *)
    echo "Said=$(journalctl "_SYSTEMD_INVOCATION_ID=$(printf '%s\n' "$shown" | sed -n 's/^InvocationID=//p')" --lines 1 --output cat --no-pager)"
  esac
}`,
    ...(schedule && { backupCalendar: sh`systemd-analyze calendar ${schedule}` }),
  };
}

export interface Timer {
  /** In systemd's normal form. */
  readonly schedules: readonly string[];
  readonly environment: Readonly<Record<string, string>>;
  readonly isActive: boolean;
  readonly isEnabled: boolean;
  /** Whether the units' files are the ones that systemd has loaded, and the program is this release's. */
  readonly isCurrent: boolean;
  /** Empty unless its last run failed. */
  readonly failure: string;
}

let programSum: string | undefined;

export function readTimer(answer: Answer | undefined): Timer | null {
  const text = answer ? textOf(answer, 'the timer for backups') : '';
  if (text === '') return null;
  const values = (name: string): string[] => [...text.matchAll(RegExp(`^${name}=(.*)$`, 'gm'))].map(([, v = '']) => v);
  const value = (name: string): string => parsed('the timer for backups', "systemd's answer", () => values(name)[0]);
  const [result, [said = '']] = [value('Result'), values('Said')];
  programSum ??= sha256(readFileSync(join(packageRoot, 'roles/backup/files/backup.sh')));
  return {
    schedules: values('TimersCalendar').flatMap((each) => /OnCalendar=(.*?) ;/.exec(each)?.[1] ?? []),
    environment: Object.fromEntries(
      value('Environment')
        .split(' ')
        .map((pair) => pair.split(/=(.*)/)),
    ),
    isActive: value('ActiveState') === 'active',
    isEnabled: value('UnitFileState') === 'enabled',
    isCurrent: !values('NeedDaemonReload').includes('yes') && value('Program').startsWith(programSum),
    failure: result === 'success' ? '' : `failed: ${said || result}`,
  };
}

export interface TimerSituation {
  readonly host: string;
  /** Its schedule is empty on a worker. */
  readonly settings: TimerSettings;
  readonly cluster: Cluster | null;
  readonly answers: Readonly<Record<string, Answer | undefined>>;
}

/** The declared schedule in systemd's normal form, or why it cannot be one. */
function calendarOf(schedule: string, answer: Answer): { normal: string } | { fault: string } {
  if (answer.rc !== 0) return { fault: `systemd cannot read it. Try "systemd-analyze calendar" on ${schedule}.` };
  if (/Next elapse: never/.test(answer.out)) return { fault: 'That time never comes. Give one that repeats.' };
  return { normal: parsed('the schedule', "systemd's answer", () => /Normalized form: (.*)/.exec(answer.out)?.[1]) };
}

export function timerRows({ host, settings, cluster, answers }: TimerSituation): Row[] {
  const { backup_schedule: schedule } = settings;
  const timer = readTimer(answers.backupTimer);
  const running = timer && (timer.schedules.join(', ') || 'never');
  const row = (setting: keyof TimerSettings | null, key: string, was: Value, declared: Value, action: string): Row => ({
    ...{ host, setting, key, running: was, declared },
    ...{ component: 'backup', action, phase: 'backup' },
  });
  const ofSchedule = (action: string): Row => row('backup_schedule', 'schedule', running, schedule || null, action);
  if (schedule === '') return timer ? [ofSchedule('removes the timer; the archives stay')] : [];
  if (!answers.backupCalendar) return [];
  const calendar = calendarOf(schedule, answers.backupCalendar);
  const obstacle = (cluster && cannotBackUp(cluster)) || ('fault' in calendar && calendar.fault);
  if (obstacle || 'fault' in calendar) return [{ ...ofSchedule(''), ...refused('backup', obstacle || '') }];
  const action = 'sets the timer, and takes a backup';
  if (!timer) return [ofSchedule(action)];
  const wanted = environmentFor('timer', settings, cluster);
  const differs = (name: keyof typeof wanted): boolean => timer.environment[name] !== wanted[name];
  const { KEEP = null, BACKUP_DIR = null } = timer.environment;
  return [
    running !== calendar.normal && ofSchedule(action),
    differs('KEEP') && row('backup_keep', 'keep', KEEP && Number(KEEP), settings.backup_keep, action),
    differs('BACKUP_DIR') && row('backup_dir', 'folder', BACKUP_DIR, settings.backup_dir, action),
    (!timer.isCurrent || differs('PKI') || differs('REASON')) &&
      row(null, 'files', 'other content', 'as declared', action),
    !timer.isActive && row(null, 'timer', 'stopped', 'running', action),
    !timer.isEnabled && row(null, 'timer at boot', 'disabled', 'enabled', action),
    timer.failure !== '' && row(null, 'the last backup', timer.failure, 'saved', 'takes a backup'),
  ].filter((each) => each !== false);
}
