import type { Upkeep } from '../upkeep.js';

export const resetUpkeep: Upkeep = {};
