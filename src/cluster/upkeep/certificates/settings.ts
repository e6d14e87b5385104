import type { Check } from '../../settings/setting.js';

export const CERTIFICATES = {};

export const CERTIFICATES_CHECKS: readonly Check<typeof CERTIFICATES>[] = [];
