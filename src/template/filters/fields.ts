import { resolveEnv } from '../../vars/env.js';
import { resolveFieldRef } from '../../vars/field-ref.js';
import { any, builtin, type Library, string } from '../builtin.js';
import { missing, plain } from '../data.js';

/** Kubernetes-style `env` lists and field references, resolved as the `env` keyword resolves them. */
export const FIELD_FILTERS: Library = {
  resolve_env: builtin({ entries: any }, ({ entries }, scope) =>
    resolveEnv(plain(entries), scope, (message) => scope.warn?.(message)),
  ),
  field_ref: builtin({ fieldPath: string }, ({ fieldPath }, scope) => {
    const field = resolveFieldRef({ fieldPath }, scope, 'env');
    return 'value' in field ? field.value : missing(`the field "${fieldPath}" is not supported`);
  }),
};
