import type { Upkeep } from '../upkeep.js';

export const endpointUpkeep: Upkeep = {};
