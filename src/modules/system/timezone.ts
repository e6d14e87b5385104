import { sh } from '../../transport/script.js';
import { planEdit } from '../files/edit.js';
import { defineModule, TaskFailure } from '../module.js';
import { inOrder, settingsDiff, step } from './steps.js';
import { survey } from './survey.js';

export const timezone = defineModule({
  name: 'timezone',
  aliases: ['community.general.timezone'],
  description: "Sets the host's time zone in /etc/localtime, and in /etc/timezone if it has that file.",
  example: 'timezone: { name: Etc/UTC }',
  args: { name: { type: 'str', required: true, description: 'The zone, such as `Europe/Berlin`.' } },
  async plan({ name }, context) {
    const zone = `/usr/share/zoneinfo/${name}`;
    const [{ known, link }, note] = await Promise.all([
      survey(context, { known: sh`[ -f ${zone} ]`, link: sh`readlink /etc/localtime` }),
      planEdit(context, { path: '/etc/timezone' }, (text) =>
        text === undefined || text.trim() === name ? text : `${name}\n`,
      ),
    ]);
    // Under --check, an earlier task may be the one that would have installed the zones.
    if (!/^\w[\w+/-]*$/.test(name) || (known.rc !== 0 && !context.check)) {
      throw new TaskFailure(`the host has no time zone "${name}". Is tzdata installed?`);
    }
    const old = /zoneinfo\/(.+)/.exec(link.text)?.[1];
    const relink = sh`ln -sfn ${zone} /etc/.localtime.new && mv -f /etc/.localtime.new /etc/localtime`;
    return inOrder(
      {},
      old !== name && step(relink, 'set the time zone', settingsDiff('time zone', [['name', old, name]])),
      note,
    );
  },
});
