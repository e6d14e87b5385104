import { basename } from 'node:path';
import { codec } from '../../document/bytes.js';
import { own } from '../../document/value.js';
import { compileTemplate, dialectOfFile } from '../../template/compile.js';
import { overlay } from '../../template/file-variables.js';
import { defineModule, TaskFailure } from '../module.js';
import { contentOf, controllerStats } from './content.js';
import { placement, withMd5 } from './copy.js';
import { placementArguments } from './copy-arguments.js';
import { planWrite } from './write.js';

const NEWLINES: Record<string, string> = { '\\n': '\n', '\\r': '\r', '\\r\\n': '\r\n' };

const JINJA_COMMENT = /(?<![${])\{#[^{}]*#\}/;

export const template = defineModule({
  name: 'template',
  description: 'Renders a Handlebars or Jinja file on the controller, and puts the result on the host.',
  example: 'template: { src: config.toml.hbs, dest: /etc/containerd/config.toml, mode: "0644" }',
  args: {
    src: { type: 'localPath', required: true, description: 'The template. `.hbs` and `.j2` declare its dialect.' },
    ...placementArguments,
    output_encoding: { type: 'str', default: 'utf-8', description: 'The encoding of the file on the host.' },
    newline_sequence: { type: 'str', description: 'How lines end: `\\n`, `\\r\\n` or `\\r`.' },
    trim_blocks: { type: 'bool', description: 'Jinja: drop the newline after a block tag. On by default.' },
    lstrip_blocks: { type: 'bool', description: 'Jinja: drop the blanks before a block tag.' },
    variable_start_string: { type: 'str', description: 'Jinja: what stands for `{{`.' },
    variable_end_string: { type: 'str', description: 'Jinja: what stands for `}}`.' },
    block_start_string: { type: 'str', description: 'Jinja: what stands for `{%`.' },
    block_end_string: { type: 'str', description: 'Jinja: what stands for `%}`.' },
    comment_start_string: { type: 'str', description: 'Jinja: what stands for `{#`.' },
    comment_end_string: { type: 'str', description: 'Jinja: what stands for `#}`.' },
  },
  sources: () => [{ argument: 'src', folder: 'templates' }],
  searchFolder: 'templates',
  writes: { argument: 'dest', kind: 'content' },
  async plan(given, context) {
    const file = context.findFile('templates', given.src);
    const dialect = dialectOfFile(file) ?? context.dialect;
    const jinja = Object.entries({
      trimBlocks: given.trim_blocks,
      lstripBlocks: given.lstrip_blocks,
      variableStart: given.variable_start_string,
      variableEnd: given.variable_end_string,
      blockStart: given.block_start_string,
      blockEnd: given.block_end_string,
      commentStart: given.comment_start_string,
      commentEnd: given.comment_end_string,
    }).filter(([, value]) => value !== undefined);
    if (dialect !== 'jinja' && jinja.length > 0) {
      throw new TaskFailure(`${given.src} is a Handlebars template, but the task sets options that only Jinja has`);
    }
    const newline = readNewline(given.newline_sequence);
    const options = { file: true, ...Object.fromEntries(jinja), ...(newline && { newlineSequence: newline }) };
    const { scope } = context;
    const source = scope.readFile(file);
    if (dialect !== 'jinja' && !dialectOfFile(file) && JINJA_COMMENT.test(source)) {
      context.warn(`${given.src} is read as Handlebars, so its Jinja comment is written out. Name it *.j2 or *.hbs.`);
    }
    const compiled = compileTemplate(source, dialect, { file, line: 1, column: 1 }, options);
    const names = { template_destpath: given.dest, template_path: context.dialect === 'jinja' ? given.src : file };
    const rendered = compiled.render(overlay(scope, (name) => own(names, name) ?? scope.get(name), names));
    const text = newline && dialect !== 'jinja' ? rendered.replace(/\r?\n/g, newline) : rendered;
    const content = contentOf(codec(given.output_encoding).encode(text), context.decryptFile(file) !== undefined);
    const mode = given.mode === 'preserve' ? controllerStats(file).mode : 0;
    return withMd5(await planWrite(context, placement(given, basename(given.src), mode), content), content.from);
  },
});

function readNewline(written: string | undefined): string | undefined {
  if (written === undefined) return undefined;
  const newline = Object.entries(NEWLINES).find((spellings) => spellings.includes(written))?.[1];
  if (!newline) throw new TaskFailure('newline_sequence needs to be one of: \\n, \\r or \\r\\n');
  return newline;
}
