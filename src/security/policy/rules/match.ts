import { withSlashes } from '../../../base/paths.ts';
import type { ParsedCommand, SimpleCommand } from '../shell/shell-types.ts';
import { allowsCommand, catchesCommand, hasComputedProgram, weightyAssignments } from './command-match.ts';
import type { Rule, Rules, Verdict } from './compile.ts';
import { matchesWildcard } from './wildcard.ts';

export type Subject =
  | { readonly kind: 'run'; readonly parsed: ParsedCommand }
  /** `path` is relative for a file in the workspace. */
  | { readonly kind: 'read' | 'write'; readonly path: string; readonly absolute?: string }
  | { readonly kind: 'mcp'; readonly server: string; readonly tool: string };

export interface RuleMatch {
  readonly verdict: Verdict;
  readonly rule: string;
}

/** The commands that each need an allow rule. Empty when no rule can allow the whole. */
export function commandsToAllow({ understood, evaluates, commands }: ParsedCommand): SimpleCommand[] {
  if (!understood || evaluates || commands.some(hasComputedProgram)) return [];
  return commands.filter((command) => command.words.length > 0 || weightyAssignments(command).length > 0);
}

function verdictOf(verdict: Verdict, rule: Rule | undefined): RuleMatch | undefined {
  return rule && { verdict, rule: rule.text };
}

function matchCommand(rules: Rules, parsed: ParsedCommand): RuleMatch | undefined {
  const catching = (list: readonly Rule[], answer: 'yes' | 'maybe'): Rule | undefined =>
    list.find(
      (rule) =>
        rule.kind === 'run' && parsed.commands.some((command) => catchesCommand(rule.pattern, command) === answer),
    );
  const strict = [...rules.deny, ...rules.ask].filter(({ kind }) => kind === 'run');
  const opaque = !parsed.understood || parsed.commands.some(hasComputedProgram);
  const stopped =
    verdictOf('deny', catching(rules.deny, 'yes')) ??
    verdictOf('ask', catching(rules.ask, 'yes') ?? catching(strict, 'maybe') ?? (opaque ? strict[0] : undefined));
  if (stopped) return stopped;
  const allowing = commandsToAllow(parsed).map((command) =>
    rules.allow.find((rule) => rule.kind === 'run' && allowsCommand(rule.pattern, command)),
  );
  return allowing.includes(undefined) ? undefined : verdictOf('allow', allowing.at(-1));
}

function applies(rule: Rule, subject: Exclude<Subject, { kind: 'run' }>): boolean {
  if (subject.kind !== 'mcp') {
    return rule.kind === subject.kind && rule.matches(subject.path, subject.absolute && withSlashes(subject.absolute));
  }
  return (
    rule.kind === 'mcp' && matchesWildcard(rule.server, subject.server) && matchesWildcard(rule.tool, subject.tool)
  );
}

/** The strictest verdict that the rules give, or undefined when they leave it to the mode. */
export function matchRules(rules: Rules, subject: Subject): RuleMatch | undefined {
  if (subject.kind === 'run') return matchCommand(rules, subject.parsed);
  const first = (verdict: Verdict): RuleMatch | undefined =>
    verdictOf(
      verdict,
      rules[verdict].find((rule) => applies(rule, subject)),
    );
  return first('deny') ?? first('ask') ?? first('allow');
}
