import type { Upkeep } from '../upkeep.js';

export const backupUpkeep: Upkeep = {};
