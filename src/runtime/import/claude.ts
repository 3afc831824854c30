import { isRecord } from '../../base/json.ts';
import { type Finding, checkedRule, checkedServer, entriesOf, hooksIn, left } from './findings.ts';

const NOT_OFFERED = 'Paddock has no such setting, or asks for it in another way';

/** From a `settings.json` of Claude Code's. */
export function fromClaudeSettings(settings: unknown): Finding[] {
  return entriesOf(settings).flatMap(([key, value]) => {
    if (key === 'hooks') {
      return isRecord(settings) && settings.disableAllHooks === true
        ? left('the hooks', 'they are turned off there')
        : hooksIn(value);
    }
    if (key === 'permissions') return entriesOf(value).flatMap(([list, rules]) => fromPermissions(list, rules));
    return key === '$schema' ? [] : left(`the setting ${key}`, NOT_OFFERED);
  });
}

/** From `.claude.json`. */
export function fromClaudeServers(state: unknown, workspace: string): Finding[] {
  const { mcpServers, projects } = isRecord(state) ? state : {};
  const project = isRecord(projects) ? projects[workspace] : undefined;
  return [
    ...entriesOf(mcpServers).map(([name, server]) => checkedServer(name, server)),
    ...entriesOf(isRecord(project) && project.mcpServers).map(([name]) =>
      left(`the MCP server ${name}`, 'it is for this project alone, and may hold a key; use `paddock mcp add`'),
    ),
  ];
}

function fromPermissions(verdict: string, rules: unknown): Finding[] {
  if ((verdict !== 'allow' && verdict !== 'ask' && verdict !== 'deny') || !Array.isArray(rules)) {
    return [left(`permissions.${verdict}`, NOT_OFFERED)];
  }
  return rules.map(String).map((written) => {
    // There a `*` spans words, so a guard that is taken as it stands would let things through.
    const isGuard = verdict !== 'allow' && written.startsWith('Bash(');
    if (isGuard && /\*(?!\))/.test(written)) {
      return left(`the ${verdict} rule ${written}`, 'its * stands for several words; write a rule for each command');
    }
    const rule = translate(isGuard ? written.trim().replace(/(?<=[^\s:(])\*\)$/, '* *)') : written.trim());
    if (rule) return checkedRule(verdict, rule, written);
    const why = written.startsWith('WebFetch')
      ? 'a granted host is open to commands too, so add it to allowHosts yourself'
      : 'Paddock has no rule of that kind';
    return left(`the ${verdict} rule ${written}`, why);
  });
}

function translate(rule: string): string | undefined {
  const [, server, tool = '*'] = /^mcp__(.+?)(?:__(.+))?$/.exec(rule) ?? [];
  if (server) return `mcp(${server}/${tool})`;
  const [, name, pattern] = /^(\w+)(?:\((.*)\))?$/s.exec(rule) ?? [];
  if (name === 'Bash') return `run_command(${pattern?.replace(/:\*$/, ' *') || '*'})`;
  // There, one slash starts at the project and two at the file system's root.
  const glob = !pattern || pattern === '*' ? '**' : pattern.replace(/^\.?\//, '');
  if (name === 'Read') return `read(${glob})`;
  return name === 'Edit' || name === 'Write' || name === 'MultiEdit' ? `write(${glob})` : undefined;
}
