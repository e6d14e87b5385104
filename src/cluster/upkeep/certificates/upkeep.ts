import type { Upkeep } from '../upkeep.js';

export const certificatesUpkeep: Upkeep = {};
