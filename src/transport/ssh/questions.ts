import pLimit from 'p-limit';

/** There is one terminal, so hosts take turns with their questions. */
export const inTurn: <T>(ask: () => Promise<T>) => Promise<T> = pLimit(1);
