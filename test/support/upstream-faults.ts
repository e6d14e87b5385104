/** Edits that put faults from other installers back into a copy of the bundled roles, by path. */
type Edits = Record<string, (text: string) => string>;

const CONTAINERD = 'roles/containerd/tasks/main.yaml';

/** The text of the task with this name, with the blank line after it. */
function task(text: string, name: string): string {
  const found = new RegExp(`^( *)- name: ${name}\\n(?:\\1 .*\\n)+\\n?`, 'm').exec(text)?.[0];
  if (!found) throw new Error(`There is no task "${name}"`);
  return found;
}

/** Runs these tasks of the role containerd only where it is installed, whatever their own condition. */
export function onlyOnInstall(...names: string[]): Edits {
  const gated = (steps: string): string =>
    steps
      .replace(/^ *(when|skip_reason): .*\n/gm, '')
      .replace(/^( *)- name: .*\n/, '$&$1  when: node_plan.containerd.install\n');
  return { [CONTAINERD]: (text) => names.reduce((edited, name) => edited.replace(task(edited, name), gated), text) };
}

/** KubeKey copied a registry's certificates before it had created /etc/containerd. */
export const certsBeforeDirectories: Edits = {
  [CONTAINERD]: (text) => {
    const certs = task(text, "Write the registries' files");
    const directories = task(text, 'Create the directories');
    return text.replace(certs, '').replace(directories, () => certs + directories);
  },
};

/** KubeKey configured the OS of every host, members too. */
export const configureOsOnMembers: Edits = {
  'playbooks/add-node.yaml': (text) => text.replace('when: node_plan.os.due', 'when: not skip_configure_os'),
};

/** KubeKey wrote certificates and config.toml only where containerd had the wrong version. */
export const configInsideVersionGate = onlyOnInstall("Write the registries' files", 'Write the config');

/** The same edits, and nothing that looks at the running containerd afterwards. */
export const unverified = (edits: Edits): Edits => ({
  ...edits,
  [CONTAINERD]: (text) =>
    (edits[CONTAINERD]?.(text) ?? text).replace(task(text, 'Check that containerd runs with what is declared'), ''),
});
