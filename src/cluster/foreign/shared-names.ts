// Settings that Kubespray has under the same name, where its shape differs before any Shape could read it.
import type { Value } from '../../document/value.js';
import type { Scope } from '../../template/template.js';
import { TemplatedText } from '../../vars/deferred.js';
import { definitionOf } from '../settings/diagnose.js';

/** The end of Kubespray's address of etcd's archive. It reads variables that only Kubespray's roles define. */
const ETCD_ARCHIVE = /\/v?\{\{\s*etcd_version\s*\}\}\/etcd-v?\{\{\s*etcd_version\s*\}\}-linux-[^/]*\.tar\.gz\s*$/;

/** A setting as it is declared under its own name. */
export function declaredValue(name: string, scope: Scope): Value | undefined {
  const raw = name === 'etcd_download_url' ? definitionOf(name, scope)?.raw : undefined;
  const isOneArchive = raw instanceof TemplatedText && ETCD_ARCHIVE.test(raw.source);
  return isOneArchive ? raw.withSource(raw.source.replace(ETCD_ARCHIVE, '')).resolve(scope) : scope.get(name);
}
