// What the scenarios about add-ons share.
import { join } from 'node:path';
import { artifacts, writeArchives } from './build/artifacts.js';
import { helm, VERSIONS } from './build/releases.js';
import type { Lab } from './lab.js';
import { run } from './process.js';

/** A chart's files. Each rendering makes another password. */
export const CHART = {
  'shop/Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
  'shop/values.yaml': 'greeting: hello\nclaim: false\nimage: ""\n',
  'shop/templates/all.yaml': `apiVersion: v1
kind: ConfigMap
metadata: { name: {{ .Release.Name }} }
data: { greeting: {{ required "a greeting is needed" .Values.greeting | quote }} }
---
apiVersion: v1
kind: Secret
metadata: { name: {{ .Release.Name }} }
stringData: { password: {{ randAlpha 12 | quote }} }
{{- if .Values.claim }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: data }
spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1024Mi } } }
{{- end }}
{{- if .Values.image }}
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: {{ .Release.Name }} }
spec:
  selector: { matchLabels: { app: shop } }
  template:
    metadata: { labels: { app: shop } }
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 0
      containers: [{ name: shop, image: {{ .Values.image | quote }} }]
{{- end }}
`,
};

export async function putHelmOnPath(): Promise<void> {
  process.env.PATH = `${await helm()}:${process.env.PATH}`;
}

/** An `artifact_dir` that a scenario may add to. */
export async function ownArtifacts(lab: Lab): Promise<string> {
  const folder = join(lab.folder, 'artifacts');
  await run(['cp', '-rs', await artifacts(), folder]);
  return folder;
}

export async function addHelmTo(folder: string): Promise<void> {
  const path = `helm/${VERSIONS.helm}/amd64/helm-v${VERSIONS.helm}-linux-amd64.tar.gz`;
  await writeArchives(folder, { [path]: { 'linux-amd64/helm': join(await helm(), 'helm') } });
}
