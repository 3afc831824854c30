import { messageOf, UsageError } from '../../../base/errors.ts';
import { type CommandPattern, readCommandPattern } from './command-pattern.ts';
import { allowedPaths, caughtPaths, type PathTest } from './path-pattern.ts';

export type Verdict = 'allow' | 'ask' | 'deny';

export type Rule = { readonly text: string } & (
  | { readonly kind: 'run'; readonly pattern: CommandPattern }
  | { readonly kind: 'read' | 'write'; readonly matches: PathTest }
  | { readonly kind: 'mcp'; readonly server: readonly string[]; readonly tool: readonly string[] }
);

export type Rules = Readonly<Record<Verdict, readonly Rule[]>>;

const MAX_RULE_LENGTH = 4096;
const HINT = 'write run_command(npm test *), read(GLOB), write(GLOB) or mcp(SERVER/TOOL)';

export function fitsInRule(text: string): boolean {
  return text.length <= MAX_RULE_LENGTH;
}

function readRule(text: string, verdict: Verdict): Rule {
  if (!fitsInRule(text)) throw new Error(`it is longer than ${MAX_RULE_LENGTH} characters`);
  const [, kind, body] = /^(\w+)\((.*)\)$/s.exec(text.trim()) ?? [];
  if (body === undefined) throw new Error('it does not have the form KIND(PATTERN)');
  if (body.trim() === '') throw new Error('its pattern is empty');
  if (kind === 'run_command') return { text, kind: 'run', pattern: readCommandPattern(body) };
  if (kind === 'read' || kind === 'write') {
    if (body.startsWith('!')) throw new Error('a glob cannot be negated');
    return { text, kind, matches: verdict === 'allow' ? allowedPaths(body) : caughtPaths(body) };
  }
  if (kind !== 'mcp') throw new Error(`there is no kind of rule called "${kind}"`);
  const [server = '', ...tool] = body.trim().split('/');
  return { text, kind, server: server.split('*'), tool: (tool.join('/') || '*').split('*') };
}

/** Throws a UsageError for the first rule that cannot be read. */
export function compileRules(lists: Partial<Record<Verdict, readonly string[]>>): Rules {
  const compile = (verdict: Verdict): Rule[] =>
    (lists[verdict] ?? []).map((text) => {
      try {
        return readRule(text, verdict);
      } catch (error) {
        throw new UsageError(`the ${verdict} rule "${text.slice(0, 200)}" is not valid: ${messageOf(error)}`, HINT);
      }
    });
  return { allow: compile('allow'), ask: compile('ask'), deny: compile('deny') };
}
