import { sh } from '../../transport/script.js';
import { defineModule, TaskFailure } from '../module.js';
import { parseRequest } from './dpkg.js';
import { inOrder, settingsDiff, step } from './steps.js';
import { survey } from './survey.js';

export const dpkgSelections = defineModule({
  name: 'dpkg_selections',
  description:
    'Sets what dpkg is to do with a package; above all, holds it at its version. It installs and removes nothing.',
  example: 'dpkg_selections: { name: kubelet, selection: hold }',
  args: {
    name: { type: 'str', required: true, description: 'The package.' },
    selection: {
      type: 'str',
      required: true,
      choices: ['install', 'hold', 'deinstall', 'purge'],
      description: 'What is wanted of it.',
    },
  },
  async plan({ name, selection }, context) {
    const { word } = parseRequest(name);
    const { listed } = await survey(context, { listed: sh`dpkg --get-selections ${word}` });
    const before = /^\S+\t+(\w+)$/m.exec(listed.text)?.[1];
    // Under --check, an earlier task may be the one that would have installed it.
    if (!before && !context.check)
      throw new TaskFailure(`Failed to find package '${name}' to perform selection '${selection}'.`);
    const diff = settingsDiff(name, [['selection', before, selection]]);
    return inOrder(
      { before: before ?? 'not present', after: selection },
      before !== selection && step(sh`dpkg --set-selections`, `select ${name}`, diff, `${word} ${selection}\n`),
    );
  },
});
