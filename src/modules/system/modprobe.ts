import { sh } from '../../transport/script.js';
import { splitWords } from '../commands/words.js';
import { planEdit } from '../files/edit.js';
import { type Context, defineModule, type Plan, TaskFailure } from '../module.js';
import { inOrder, joinLines, settingsDiff, singleLines, step, textLines } from './steps.js';
import { fields, nonEmptyLines, survey } from './survey.js';

const LOAD_FOLDER = '/etc/modules-load.d';
const OPTIONS_FOLDER = '/etc/modprobe.d';

/** Comments out the lines that `grep -H` found, and adds the `wanted` ones to the file `own`. */
function rewrite(context: Context, found: string[], pattern: string, own: string, wanted: string[]): Promise<Plan[]> {
  const files = new Set([
    ...found.map((line) => line.slice(0, line.indexOf(':'))),
    ...(wanted.length > 0 ? [own] : []),
  ]);
  const matches = new RegExp(pattern.replaceAll('[[:space:]]', '\\s'));
  return Promise.all(
    [...files].map((path) =>
      planEdit(context, { path, parents: true }, (text) =>
        joinLines([
          ...textLines(text).map((line) => (matches.test(line) ? `#${line}` : line)),
          ...(path === own ? wanted : []),
        ]),
      ),
    ),
  );
}

export const modprobe = defineModule({
  name: 'modprobe',
  aliases: ['community.general.modprobe'],
  description:
    'Loads or unloads a kernel module, now and if asked at each boot. One that is built in counts as loaded.',
  example: 'modprobe: { name: br_netfilter, persistent: present }',
  args: {
    name: { type: 'str', required: true, description: 'The kernel module.' },
    state: {
      type: 'str',
      default: 'present',
      choices: ['present', 'absent'],
      description: 'Whether it is loaded now.',
    },
    params: { type: 'str', default: '', description: 'Its parameters. They take effect when it is next loaded.' },
    persistent: {
      type: 'str',
      default: 'disabled',
      choices: ['disabled', 'present', 'absent'],
      description: `Whether it is loaded at boot, through ${LOAD_FOLDER} and ${OPTIONS_FOLDER}. \`disabled\` leaves those alone.`,
    },
  },
  async plan({ name, state, params, persistent }, context) {
    if (!/^\w[\w-]*$/.test(name)) throw new TaskFailure(`"${name}" is not the name of a kernel module`);
    singleLines({ params });
    const spelling = name.replace(/[-_]/g, '[-_]');
    const loadLine = `^[[:space:]]*${spelling}[[:space:]]*$`;
    const optionsLine = `^[[:space:]]*options[[:space:]]+${spelling}[[:space:]]`;
    const answers = await survey(context, {
      loaded: sh`[ -e ${`/sys/module/${name.replaceAll('-', '_')}/initstate`} ] && loaded=yes`,
      builtIn: sh`[ -z "$loaded" ] && grep -qs ${`/${spelling}\\.ko$`} "/lib/modules/$(uname -r)/modules.builtin"`,
      atBoot: persistent !== 'disabled' && sh`grep -sHE ${loadLine} ${LOAD_FOLDER}/*.conf`,
      options: persistent !== 'disabled' && sh`grep -sHE ${optionsLine} ${OPTIONS_FOLDER}/*.conf`,
    });
    if (state === 'absent' && answers.builtIn.rc === 0) {
      throw new TaskFailure(`${name} is built into the kernel, so it cannot be unloaded`);
    }
    const loaded = answers.loaded.rc === 0 || answers.builtIn.rc === 0;
    const words = splitWords(params);

    const [atBoot, options] = [nonEmptyLines(answers.atBoot.text), nonEmptyLines(answers.options.text)];
    const keep = persistent === 'present';
    const saved = options.flatMap((line) =>
      splitWords(
        fields(line.slice(line.indexOf(':') + 1))
          .slice(2)
          .join(' '),
      ),
    );
    const sameOptions = String(saved.toSorted()) === String(keep ? words.toSorted() : []);
    const wantedOptions = keep && words.length > 0 ? [`options ${name} ${params}`] : [];
    const files = await Promise.all([
      keep === atBoot.length > 0
        ? []
        : rewrite(context, atBoot, loadLine, `${LOAD_FOLDER}/${name}.conf`, keep ? [name] : []),
      persistent === 'disabled' || sameOptions
        ? []
        : rewrite(context, options, optionsLine, `${OPTIONS_FOLDER}/${name}.conf`, wantedOptions),
    ]);
    const diff = settingsDiff(`kernel module ${name}`, [['loaded', loaded, !loaded]]);
    return inOrder(
      { name, params, state },
      state === 'present' && !loaded && step(sh`modprobe -- ${name} ${words}`, `load the kernel module ${name}`, diff),
      state === 'absent' && loaded && step(sh`modprobe -r -- ${name}`, `unload the kernel module ${name}`, diff),
      ...files.flat(),
    );
  },
});
