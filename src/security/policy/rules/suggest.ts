import type { SimpleCommand } from '../shell/shell-types.ts';
import { weightyAssignments } from './command-match.ts';
import { quoteWord } from './command-pattern.ts';
import { compileRules, fitsInRule } from './compile.ts';
import { commandsToAllow, matchRules, type Subject } from './match.ts';
import { escapeGlob } from './path-pattern.ts';

/** Tasks whose further arguments choose among the project's own checks, or among things to show. */
const ROUTINE_TASK =
  /^(?:(?:npm|pnpm|yarn|bun) (?:test|run [\w:-]+)|cargo (?:build|check|clippy|test)|go (?:build|test|vet)|git status|pytest)$/;

function commandRule(command: SimpleCommand): string {
  const words = command.words.map(({ text }) => quoteWord(text));
  const leading = weightyAssignments(command)
    .map(({ text }) => quoteWord(text))
    .filter((assignment) => !words.includes(assignment));
  const task = [1, 2, 3].map((count) => words.slice(0, count)).find((start) => ROUTINE_TASK.test(start.join(' ')));
  return `run_command(${[...leading, ...(task ? [...task, '*'] : words)].join(' ')})`;
}

function candidates(subject: Subject): string[] {
  if (subject.kind === 'run') return [...new Set(commandsToAllow(subject.parsed).map(commandRule))];
  if (subject.kind !== 'mcp') return subject.path.trim() ? [`${subject.kind}(${escapeGlob(subject.path)})`] : [];
  // The server chooses its tools' names, so it must not be able to widen the rule.
  const name = `${subject.server}/${subject.tool}`;
  return /^[^*/]+\/[^*]+$/.test(name) ? [`mcp(${name})`] : [];
}

/** The narrow allow rules that an answer of "always" saves. Empty when no rules could allow the subject. */
export function suggestRules(subject: Subject): string[] {
  const allow = candidates(subject);
  return allow.every(fitsInRule) && matchRules(compileRules({ allow }), subject) ? allow : [];
}
