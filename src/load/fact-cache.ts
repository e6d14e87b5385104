import { stepsOf } from '../playbook/walk.js';
import { FactCache } from '../vars/fact-cache.js';
import type { Loaded } from './loaded.js';

/** Loads the cache that ansible.cfg asks for. Handlebars content, and so each bundled role, must see hosts as they are. */
export function openFactCache(
  { config, playbook, resolver }: Loaded,
  flush: boolean | undefined,
): FactCache | undefined {
  const isJinja = (): boolean => playbook.plays.flatMap(stepsOf).every(({ settings }) => settings.dialect === 'jinja');
  if (!config?.factCache) return undefined;
  const { problems } = resolver.loader;
  if (!isJinja()) {
    problems.warn('facts are not cached, since a part of this playbook is Handlebars');
    return undefined;
  }
  const cache = new FactCache(config.factCache, resolver);
  for (const fault of cache.load({ flush })) problems.warn(fault);
  return cache;
}
