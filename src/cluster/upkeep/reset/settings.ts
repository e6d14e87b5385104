export const RESET = {};
