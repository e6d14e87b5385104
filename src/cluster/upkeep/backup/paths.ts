export const TIMER_FILES = {
  program: '/usr/local/sbin/tsplay-backup',
  service: '/etc/systemd/system/tsplay-backup.service',
  timer: '/etc/systemd/system/tsplay-backup.timer',
} as const;

export const RESTORE_PATHS = {
  /** Present on a control-plane host from just before it is stopped until the restored cluster answers. */
  marker: '/var/lib/tsplay/restoring',
  /** The static pods' manifests, while the data is swapped. */
  parked: '/var/lib/tsplay/restore-manifests',
  /** The archive, unpacked. */
  work: '/var/lib/tsplay/restore',
  /** Not in /var, which may forbid running programs. */
  programs: '/usr/local/lib/tsplay-restore',
} as const;
