import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Argument, type Command } from 'commander';
import { packageRoot } from '../playbook/bundled.js';

/** Each asks `tsplay complete` for the words, so a saved script stays right when tsplay is upgraded. */
const SCRIPTS = {
  bash: `_tsplay() {
  local IFS=$'\\n'
  COMPREPLY=($(tsplay complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _tsplay tsplay
`,
  zsh: `#compdef tsplay
_tsplay() {
  local -a found
  found=(\${(f)"$(tsplay complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _tsplay ]]; then _tsplay "$@"; else compdef _tsplay tsplay; fi
`,
  fish: `function __tsplay_words
  set -l last (commandline -ct)
  set -l found (tsplay complete -- (commandline -opc)[2..] "$last" 2>/dev/null)
  if set -q found[1]; printf '%s\\n' $found; else; __fish_complete_path "$last"; end
end
complete -c tsplay -f -a '(__tsplay_words)'
`,
};

export function register(program: Command): void {
  program
    .command('completion')
    .description('print a script that completes commands and flags')
    .addArgument(new Argument('<shell>').choices(Object.keys(SCRIPTS)))
    .action((shell: keyof typeof SCRIPTS) => void process.stdout.write(SCRIPTS[shell]));
  program
    .command('complete', { hidden: true })
    .argument('[words...]')
    .action((words: string[]) => {
      const last = words.at(-1) ?? '';
      const found = candidates(program, words.slice(0, -1), last).filter((word) => word.startsWith(last));
      process.stdout.write(found.map((word) => `${word}\n`).join(''));
    });
}

/** With none, the shell completes the names of files. */
function candidates(command: Command, before: readonly string[], last: string): readonly string[] {
  const [first, ...rest] = before;
  const inner = command.commands.find((each) => each.name() === first);
  if (inner) return candidates(inner, rest, last);
  const help = command.createHelp();
  const options = help.visibleOptions(command);
  const flag = before.at(-1);
  const wanting = flag && options.find(({ long, short, required }) => required && (long === flag || short === flag));
  if (wanting) return wanting.argChoices ?? [];
  if (last.startsWith('-')) return options.flatMap(({ long }) => long ?? []);
  if (command.commands.length > 0) return help.visibleCommands(command).map((each) => each.name());
  const [argument] = command.registeredArguments;
  if (!argument?.name().startsWith('playbook') || !last.startsWith('playbooks/')) return argument?.argChoices ?? [];
  return [...new Set([...playbooksIn(process.cwd()), ...playbooksIn(packageRoot)])];
}

function playbooksIn(folder: string): string[] {
  try {
    return readdirSync(join(folder, 'playbooks')).map((name) => `playbooks/${name}`);
  } catch {
    return [];
  }
}
