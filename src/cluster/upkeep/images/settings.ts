import type { Check } from '../../settings/setting.js';

export const IMAGES = {};

export const IMAGES_CHECKS: readonly Check<typeof IMAGES>[] = [];
