import { asBoolean } from '../../document/value.js';
import { sh } from '../../transport/script.js';
import { planEdit } from '../files/edit.js';
import { hostPath } from '../files/path.js';
import { defineModule, TaskFailure } from '../module.js';
import { inOrder, joinLines, settingsDiff, singleLines, step, textLines } from './steps.js';
import { fields, survey } from './survey.js';

/** In a dotted name, a slash stands for a dot in the path, as in net.ipv4.conf.eth0/100.forwarding. */
function procPath(name: string): string {
  const path = /^[^.]*\//.test(name) ? name : name.replace(/[./]/g, (mark) => (mark === '.' ? '/' : '.'));
  if (!/^\w[^\s=]*$/.test(name) || path.split('/').includes('..')) {
    throw new TaskFailure(`"${name}" is not the name of a kernel setting`);
  }
  return `/proc/sys/${path}`;
}

/** The kernel prints tabs between numbers, and prints in decimal what was given in hexadecimal. */
export function normal(value: string): string {
  return fields(value)
    .map((word) => (/^0x[0-9a-f]+$/i.test(word) ? BigInt(word).toString() : word))
    .join(' ');
}

function setInFile(text: string | undefined, name: string, value: string | undefined): string | undefined {
  const before = textLines(text);
  const isMine = (line: string): boolean => line.includes('=') && line.split('=')[0]?.trim() === name;
  const mine = before.filter(isMine).map((line) => normal(line.slice(line.indexOf('=') + 1)));
  if (value === undefined ? mine.length === 0 : mine.length > 0 && mine.every((old) => old === normal(value)))
    return text;
  const after = before.filter((line) => !isMine(line));
  if (value !== undefined)
    after.splice(mine.length > 0 ? before.findIndex(isMine) : after.length, 0, `${name}=${value}`);
  return joinLines(after);
}

export const sysctl = defineModule({
  name: 'sysctl',
  aliases: ['ansible.posix.sysctl'],
  description:
    'Keeps a kernel setting in a file and in the running kernel. A running value that has drifted is put right even if the file is correct, unless both `reload` and `sysctl_set` are false.',
  example: 'sysctl: { name: net.ipv4.ip_forward, value: 1, sysctl_file: /etc/sysctl.d/kubernetes.conf }',
  args: {
    name: { type: 'str', required: true, aliases: ['key'], description: 'The setting, such as `vm.swappiness`.' },
    value: { type: 'str', aliases: ['val'], description: 'Its value. A boolean becomes 1 or 0.' },
    state: {
      type: 'str',
      default: 'present',
      choices: ['present', 'absent'],
      description: '`absent` takes it out of the file and leaves the running value.',
    },
    sysctl_file: { type: 'str', default: '/etc/sysctl.conf', description: 'The file that keeps it.' },
    reload: { type: 'bool', default: true, description: 'Load the whole file into the kernel when it changes.' },
    sysctl_set: { type: 'bool', default: false, description: 'Set the running value even if `reload` is false.' },
    ignoreerrors: { type: 'bool', default: false, description: 'Accept settings that this kernel does not have.' },
  },
  async plan(args, context) {
    const name = args.name.trim();
    const path = procPath(name);
    const given = args.value?.trim();
    if (args.state === 'present' && given === undefined) throw new TaskFailure('sysctl needs the argument "value"');
    singleLines({ value: given });
    const flag = asBoolean(given ?? '');
    const value = args.state === 'absent' ? undefined : flag === undefined ? given : String(Number(flag));
    const live = value !== undefined && (args.reload || args.sysctl_set);
    const [file, kernel] = await Promise.all([
      planEdit(context, { path: args.sysctl_file }, (text) => setInFile(text, name, value)),
      live && survey(context, { exists: sh`[ -f ${path} ]`, value: sh`cat ${path}` }),
    ]);
    const unknown = kernel && kernel.exists.rc !== 0;
    // Under --check, an earlier task may be the one that would have loaded its module.
    if (unknown && !args.ignoreerrors && !context.check) {
      throw new TaskFailure(`this kernel has no setting ${name}. Load its module first, or set "ignoreerrors: true"`);
    }
    // Some settings can be written but not read.
    const running = kernel && kernel.value.rc === 0 ? normal(kernel.value.text) : undefined;
    const differs =
      running !== undefined ? running !== normal(value ?? '') : unknown ? !args.ignoreerrors : file.result.changed;
    const load = sh`sysctl ${args.ignoreerrors ? ['-e'] : []} -p ${hostPath(args.sysctl_file)} >/dev/null`;
    return inOrder(
      {},
      // The kernel comes first, so that a value it refuses never reaches the file.
      live &&
        differs &&
        step(
          sh`cat >${path}`,
          `set ${name} to ${value}`,
          settingsDiff('the running kernel', [[name, running, value]]),
          `${value}\n`,
        ),
      file,
      args.reload && file.result.changed && step(load, `load ${args.sysctl_file}`),
    );
  },
});
