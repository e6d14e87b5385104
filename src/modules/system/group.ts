import { sh } from '../../transport/script.js';
import { defineModule, type Result } from '../module.js';
import { entryFields, entryQuestion, flags, loginDefaults } from './accounts.js';
import { inOrder, perform, settingsDiff, step } from './steps.js';
import { survey } from './survey.js';

export const group = defineModule({
  name: 'group',
  description: 'Adds, renumbers or removes a group, with groupadd and its relatives.',
  example: 'group: { name: etcd, system: true }',
  args: {
    name: { type: 'str', required: true, description: 'The group.' },
    state: { type: 'str', default: 'present', choices: ['present', 'absent'], description: 'Whether it exists.' },
    gid: { type: 'int', description: 'Its number.' },
    system: { type: 'bool', default: false, description: 'Give a new group a number from the system range.' },
    non_unique: { type: 'bool', default: false, description: 'Allow a `gid` that another group has.' },
    gid_min: { type: 'int', description: 'The lowest number for a new group.' },
    gid_max: { type: 'int', description: 'The highest number for a new group.' },
    force: { type: 'bool', default: false, description: "Remove it even if it is a user's primary group." },
  },
  async plan(args, context) {
    const { name, state, gid, system } = args;
    const question = entryQuestion('group', name);
    const entry = entryFields((await survey(context, { group: question })).group.text);
    const old = entry && Number(entry[2]);
    const subject = `group ${name}`;
    if (state === 'absent') {
      const remove = sh`groupdel ${flags({ '-f': args.force })} ${name}`;
      return inOrder(
        { name, state },
        entry && step(remove, `remove the ${subject}`, settingsDiff(subject, [['gid', old, undefined]])),
      );
    }
    const result: Result = { name, state, system, gid: gid ?? old };
    if (entry && (gid === undefined || gid === old)) return { result: { ...result, changed: false } };
    const number = flags({ '-g': gid, '-o': args.non_unique && gid !== undefined });
    const range = loginDefaults({ GID_MIN: args.gid_min, GID_MAX: args.gid_max });
    const script = entry
      ? sh`groupmod ${number} ${name}`
      : sh`groupadd ${number} ${flags({ '-r': system })} ${range} ${name}`;
    return {
      result: { ...result, changed: true },
      diffs: [settingsDiff(subject, [['gid', old, gid ?? 'the next free one']])],
      async apply(host) {
        const output = await perform(
          host,
          sh`${script} || exit; ${question}`,
          `${entry ? 'change' : 'add'} the ${subject}`,
        );
        return { gid: Number(entryFields(output.stdout.toString())?.[2]) };
      },
    };
  },
});
