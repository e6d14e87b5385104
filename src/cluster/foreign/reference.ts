import type { Value } from '../../document/value.js';
import type { Field } from '../../inventory/foreign/forms.js';
import { KUBEKEY_4_FIELDS, KUBEKEY_FIELDS, KUBEKEY_KUBEADM_FIELDS } from '../../inventory/foreign/kubekey-fields.js';
import { CLUSTER_FIELDS, NODE_FIELDS } from '../../inventory/foreign/sealos-kubeadm.js';
import { KUBESPRAY } from './kubespray.js';
import { COMMON, NAMED, QUIET, WORKED_OUT } from './kubespray-names.js';

const code = (items: readonly Value[]): string =>
  items.map((item) => `\`${typeof item === 'string' ? item : JSON.stringify(item)}\``).join(', ');

const table = (head: readonly string[], rows: readonly (readonly string[])[]): string =>
  [`| ${head.join(' | ')} |`, `|${'---|'.repeat(head.length)}`, ...rows.map((row) => `| ${row.join(' | ')} |`)].join(
    '\n',
  );

function fields(heading: string, all: readonly Field[]): string {
  const rows = all.flatMap(([from, to, , ...usual]) => (to ? [[code([from]), code([to]), code(usual)]] : []));
  const others = all.filter(
    ([from, to, , ...usual]) => !to && usual.length > 0 && !all.some((each) => each[0] === from && each[1]),
  );
  const quiet = others.map(([from, , , ...usual]) => `${code([from])} (${code(usual)})`).join(', ');
  return `${table([heading, 'becomes', 'left out at'], rows)}\n\nNot named at these values: ${quiet}.`;
}

/** The text of docs/other-tools.md. */
export function otherToolsReference(): string {
  const rules = KUBESPRAY.map(({ from, to, note = '', usual = [] }) => [
    code(from),
    code([to]),
    usual.length > 0 ? `Left out at ${code(usual)}.` : note,
  ]);
  const named = Object.entries(NAMED).map(([subject, names]) => [subject, code(names)]);
  const quiet = Object.entries(QUIET).map(
    ([name, value]) => `${code([name])} (${value === WORKED_OUT ? 'any template' : code([value])})`,
  );
  return `# Other tools' settings

\`npm run docs\` writes this page from the tables that tsplay translates by. [Inventories](inventory.md#other-tools-settings)
has the rules, and the hosts, logins, endpoints and registries of each format. After a dot come the keys inside a
[setting](settings.md). A value under "left out at" is what Kubernetes has anyway. Within one setting, a later line wins.

## Kubespray

${table(['variable', 'becomes', ''], rules)}

### Named in the warning

A \`*\` stands for any text.

${table(['subject', 'variables'], [...named, ['Only beside another of these', code(COMMON)]])}

One that is empty is not named, and nor is a switch such as \`helm_enabled\` that is off, or \`kube_ovn_*\` under another
pod network. Nor are these values, which tsplay has anyway, or which the sample gives to Kubespray's own run or to a
detail of a feature that is named itself: ${quiet.join(', ')}.

## KubeKey 1 to 3

Under k3s and k8e, those that become a \`kubeadm_\` setting are named instead.

${fields('`spec`', [...KUBEKEY_FIELDS, ...KUBEKEY_KUBEADM_FIELDS])}

## KubeKey 4

${fields('variable', KUBEKEY_4_FIELDS)}

## sealos

${fields('ClusterConfiguration', CLUSTER_FIELDS)}

${fields('InitConfiguration, JoinConfiguration', NODE_FIELDS)}
`;
}
