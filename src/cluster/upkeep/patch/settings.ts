export const PATCH = {};
