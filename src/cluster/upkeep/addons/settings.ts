export const ADDONS = {};
