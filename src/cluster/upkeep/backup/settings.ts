import type { Check } from '../../settings/setting.js';

export const BACKUP = {};

export const BACKUP_CHECKS: readonly Check<typeof BACKUP>[] = [];
