import { posix } from 'node:path';
import { sh } from '../../transport/script.js';
import { type Edit, planEdit } from '../files/edit.js';
import { defineModule, TaskFailure } from '../module.js';
import { retryArguments, updateCache } from './apt-get.js';
import { contextWith, inOrder, joinLines, perform, singleLines, textLines } from './steps.js';
import { fields, nonEmptyLines, survey } from './survey.js';

const FOLDER = '/etc/apt/sources.list.d';

/** A source without its comment and with single spaces, so that two spellings compare equal. */
function normal(line: string): string {
  return fields(line.replace(/#.*/, '')).join(' ');
}

function fileNameFor(source: string): string {
  const [, uri = ''] = fields(source.replace(/\[.*?\]/, ''));
  return (uri.replace(/^\w+:\/\/([^/]*@)?/, '').match(/[a-z0-9]+/gi) ?? []).join('_');
}

export const aptRepository = defineModule({
  name: 'apt_repository',
  description:
    'Adds or removes a one-line apt source. If the package lists cannot be updated with a new one, it is taken out again.',
  example: 'apt_repository: { repo: "deb https://packages.example.test/debian stable main", filename: example }',
  args: {
    repo: {
      type: 'str',
      required: true,
      description: 'The line, beginning with `deb` or `deb-src`. `ppa:` names are not supported.',
    },
    state: { type: 'str', default: 'present', choices: ['present', 'absent'], description: 'Whether apt uses it.' },
    filename: {
      type: 'str',
      description: `The file in ${FOLDER} for a new source, without \`.list\`. Made from the URL if left out.`,
    },
    mode: { type: 'raw', description: 'The permissions of that file; 0644 for a new one.' },
    update_cache: {
      type: 'bool',
      default: true,
      aliases: ['update-cache'],
      description: 'Update the package lists after a change.',
    },
    ...retryArguments,
  },
  async plan(args, context) {
    const { repo, state } = args;
    const source = normal(repo.trim());
    singleLines({ repo: repo.trim() });
    if (source.startsWith('ppa:')) {
      throw new TaskFailure(`"ppa:" names are not supported. Use deb822_repository with the PPA's URL and key`);
    }
    if (!/^deb(-src)? (\[.*?\] )?\w[\w+-]*:\S+ \S/.test(source)) {
      throw new TaskFailure(`"repo" must look like "deb URL SUITE COMPONENT", not "${repo}"`);
    }
    // It is there from before a source changes until the lists are updated, so that an interruption loses no update.
    const owed = sh`${context.stateFolder}/apt-update-owed`;
    const answers = await survey(context, {
      sources: sh`grep -s deb /dev/null /etc/apt/sources.list ${FOLDER}/*.list`,
      owed: sh`[ -e ${owed} ]`,
    });
    const holders = nonEmptyLines(answers.sources.text)
      .map((line) => line.split(/:(.*)/))
      .flatMap(([path = '', line = '']) => (normal(line) === source ? path : []));
    const present = state === 'present';
    const own = posix.resolve(FOLDER, `${args.filename ?? fileNameFor(source)}.list`);
    const paths = present ? (holders.length > 0 ? [] : [own]) : [...new Set(holders)];
    const add: Edit = (text) =>
      textLines(text).map(normal).includes(source) ? text : joinLines([...textLines(text), source]);
    const remove: Edit = (text) => joinLines(textLines(text).filter((line) => normal(line) !== source)) || undefined;
    const edits = paths.map((path) =>
      planEdit(context, { path, mode: args.mode, parents: true }, present ? add : remove),
    );
    const result = { repo, state, sources_added: present ? paths : [], sources_removed: present ? [] : paths };
    const plan = inOrder(result, ...(await Promise.all(edits)));
    if (!args.update_cache || (!plan.apply && answers.owed.rc !== 0)) return plan;
    return {
      ...plan,
      result: { ...plan.result, changed: true },
      async apply(host) {
        await perform(
          host,
          sh`mkdir -p ${context.stateFolder} && true >${owed}`,
          'note that the package lists need updating',
        );
        await plan.apply?.(host);
        try {
          await updateCache(host, args, context.signal);
        } catch (error) {
          if (!(error instanceof TaskFailure) || !present || !plan.apply) throw error;
          const undo = await planEdit(
            contextWith(context, { probe: (script) => host.run(script) }),
            { path: own },
            remove,
          );
          await undo.apply?.(host);
          if (answers.owed.rc !== 0) await host.run(sh`rm -f ${owed}`);
          throw new TaskFailure(`${error.message}\nThe new source was taken out again`, error.details);
        }
        await host.run(sh`rm -f ${owed}`);
        return undefined;
      },
    };
  },
});
