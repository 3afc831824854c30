// What a prompt that starts with `/NAME` stands for.
import { shellQuoted } from '../../security/policy/shell/quote.ts';
import type { Definition, Discovery } from './discover.ts';
import type { CommandListing } from '../../protocol/chat.ts';

/** A code block comes first, so that an example in it is passed over. */
const INLINE_COMMAND = /^ *(```|~~~)[^]*?^ *\1|(?<=^|\s)!`([^`\n]+)`/gm;
const PLACEHOLDER = /\$ARGUMENTS\[(\d+)\]|\$ARGUMENTS\b|\$(\d)(?![\d.,]?\d)/g;

export interface BuiltInCommand extends CommandListing {
  readonly template: string;
}

export const BUILT_IN_COMMANDS: readonly BuiltInCommand[] = [
  {
    name: 'review',
    description: 'Review the uncommitted work, a branch or a task, and change nothing',
    template: `Review a change, and change nothing yourself. The user names it as: "$ARGUMENTS".
If that is empty, it is the uncommitted work: see \`git status\` and \`git diff HEAD\`, and read the untracked files. If it is a branch, it is what that branch adds since it left the main one. If it is a task, its diff follows; the files that you can read are without it.
Read the code around the change. Look for wrong results, lost data, security holes and missing tests, and make sure of each before you report it.
List the findings, the worst first, each with its file and line, the case that fails, and a remedy. Leave out matters of taste. If there are none, say so.`,
  },
  {
    name: 'init',
    description: 'Draft an AGENTS.md for this project',
    template: `Write AGENTS.md for this project, or improve the one that is there. It is read by an agent that has never seen the code.
First read the README, the build files, the CI set-up, any instructions for other agents, and some of the code.
Give the exact commands to build, lint and test, and to run one test; a short map of the code; and the conventions that a newcomer would get wrong. Say only what you have checked, in under 60 lines.
$ARGUMENTS`,
  },
];

/** A command or a skill of the user's or the workspace's takes the place of a built-in one. */
export function findCommand({ definitions }: Discovery, name: string): Definition | BuiltInCommand | undefined {
  return (
    definitions.find((each) => each.name === name && isTypable(each)) ??
    BUILT_IN_COMMANDS.find((each) => each.name === name)
  );
}

export function listCommands({ definitions }: Discovery): CommandListing[] {
  const all = [...definitions.filter(isTypable), ...BUILT_IN_COMMANDS];
  return all
    .filter(({ name }, index) => all.findIndex((other) => other.name === name) === index)
    .map(({ name, description }) => ({ name, description }));
}

function isTypable({ kind, fields }: Definition): boolean {
  return kind !== 'subagent' && !/^false$/i.test(String(fields['user-invocable']));
}

/** The prompt, and the commands whose output it wants. What the user typed is never read as either kind of mark. */
export function expand(template: string, rest: string, hasPositions = true): { text: string; commands: string[] } {
  const words = (rest.match(/"[^"]*"|'[^']*'|\S+/g) ?? []).map((word) => word.replace(/^(["'])(.*)\1$/s, '$2'));
  // Some agents count from $0, and others from $1.
  const first = /\$0(?![.\d])|\$ARGUMENTS\[/.test(template) ? 0 : 1;
  const used = new Set<number>();
  const wordsFor = (index?: string, position?: string): string[] | undefined => {
    if (position !== undefined && !hasPositions) return undefined;
    const one = index === undefined ? Number(position) - first : Number(index);
    const places = Number.isNaN(one) ? [...words.keys()] : [one];
    if (places.some((place) => words[place] === undefined)) return undefined;
    for (const place of places) used.add(place);
    return places.map((place) => words[place] ?? '');
  };
  const fillCommand = (command: string): string =>
    command.replace(PLACEHOLDER, (mark, index: string | undefined, position: string | undefined, at: number) => {
      const quote = /['"]/.exec(command.slice(0, at).replace(/\\.|'[^']*'|"(?:\\.|[^"\\])*"/g, ''))?.[0];
      const values = wordsFor(index, position);
      if (!values) return mark;
      return quote ? quote + shellQuoted(values.join(' ')) + quote : values.map(shellQuoted).join(' ');
    });
  const commands = [...template.matchAll(INLINE_COMMAND)].flatMap(([, , command]) =>
    command ? fillCommand(command) : [],
  );
  const text = template
    .replace(INLINE_COMMAND, (whole, _, command?: string) => (command ? `\`${command}\` (its output follows)` : whole))
    .replace(PLACEHOLDER, (mark, index?: string, position?: string) => {
      const values = wordsFor(index, position);
      return mark === '$ARGUMENTS' ? rest : (values?.[0] ?? mark);
    })
    .trim();
  // No word that the user typed may be lost.
  return { text: used.size === words.length ? text : `${text}\n\n${rest}`, commands };
}
