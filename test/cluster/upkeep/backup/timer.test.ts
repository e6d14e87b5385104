import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sha256 } from '../../../../src/cluster/digest.js';
import { timerRows } from '../../../../src/cluster/upkeep/backup/timer.js';
import { upgradeBackup } from '../../../../src/cluster/upkeep/backup/upgrade.js';
import { created, planCreated } from '../../created.js';

const said = (out: string) => ({ rc: 0, out, err: '' });
const RUNNING = `TimersCalendar={ OnCalendar=*-*-* 00:00:00 ; next_elapse=n/a }
ActiveState=active
UnitFileState=enabled
NeedDaemonReload=no
Result=success
Environment=BACKUP_DIR=/b KEEP=7 PKI=/etc/kubernetes/pki REASON=timer
Program=${sha256(readFileSync('roles/backup/files/backup.sh'))}  -
`;

function rows(declared = {}, timer = RUNNING, calendar = said('Normalized form: *-*-* 00:00:00\n')) {
  const settings = { backup_schedule: 'daily', backup_keep: 7, backup_dir: '/b', ...declared };
  const answers = { backupTimer: said(timer), backupCalendar: calendar };
  return timerRows({ host: 'node1', settings, cluster: created, answers }).map(({ phase, key }) => `${phase} ${key}`);
}

test('each setting of the timer shows when it is added, changed or taken out', () => {
  expect([rows(), rows({ backup_schedule: '' }, '')]).toEqual([[], []]);
  expect([rows({}, ''), rows({ backup_schedule: '' })]).toEqual([['backup schedule'], ['backup schedule']]);
  expect(rows({ backup_keep: 2, backup_dir: '/c' })).toEqual(['backup keep', 'backup folder']);
  expect(rows({}, RUNNING.replace('=success', '=exit-code'))).toEqual(['backup the last backup']);
  expect(rows({}, RUNNING.replace('Program=', 'Program=0'))).toEqual(['backup files']);
});

test('a schedule that systemd cannot read, or that never comes, is refused', () => {
  for (const calendar of [{ ...said(''), rc: 1 }, said('Next elapse: never')])
    expect(rows({}, '', calendar)).toEqual(['refused schedule']);
});

test('only the run that begins an upgrade takes a backup', () => {
  const { situation } = planCreated();
  const cutOff = { ...situation, host: { ...situation.host, upgrading: { uncordon: true } } };
  const hostFor = (observed, to: string) => upgradeBackup([['node1', observed]], to).host;
  expect([hostFor(situation, 'v1.34.3'), hostFor(situation, 'v1.33.4'), hostFor(cutOff, 'v1.34.3')]).toEqual([
    'node1',
    '',
    '',
  ]);
});
