import type { Upkeep } from '../upkeep.js';

export const imagesUpkeep: Upkeep = {};
