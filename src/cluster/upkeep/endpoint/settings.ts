import type { Check } from '../../settings/setting.js';

export const ENDPOINT = {};

export const ENDPOINT_CHECKS: readonly Check<typeof ENDPOINT>[] = [];
