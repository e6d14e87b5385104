import pLimit from 'p-limit';

/** There is one terminal, so hosts take turns with their questions. */
export const inTurn: <T>(ask: () => Promise<T>) => Promise<T> = pLimit(1);

/** Whether a host's question is for a one-time code, which the password does not answer. */
export function asksForCode(question: string): boolean {
  return /code|token|otp|one-time/i.test(question.replace(/^\(\S+@\S+\) |^\S+@\S+'s /, ''));
}
