import QuickLRU from 'quick-lru';

/**
 * A pure function of a text that keeps its latest results, since the hosts of a fleet mostly give the same answers.
 * The results are shared, so nobody may change them.
 */
export function remembered<T>(work: (text: string) => T): (text: string) => T {
  const results = new QuickLRU<string, T>({ maxSize: 64 });
  return (text) => {
    if (!results.has(text)) results.set(text, work(text));
    return results.get(text) as T;
  };
}
