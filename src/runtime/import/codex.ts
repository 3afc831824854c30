import { shorten } from '../../base/wording.ts';
import { quoteWord } from '../../security/policy/rules/command-pattern.ts';
import { isRecord, tryParse } from '../../base/json.ts';
import { type Finding, checkedRule, checkedServer, entriesOf, hooksIn, left } from './findings.ts';

const VERDICTS = { allow: 'allow', prompt: 'ask', forbidden: 'deny' } as const;

/** From Codex's `config.toml`. */
export function fromCodexSettings(settings: unknown): Finding[] {
  return entriesOf(settings).flatMap(([key, value]) => {
    if (key === 'mcp_servers') {
      return entriesOf(value).map(([name, server]) => fromServer(name, isRecord(server) ? server : {}));
    }
    return key === 'hooks'
      ? hooksIn(value)
      : left(`the setting ${key}`, 'Paddock has no such setting, or asks for it in another way');
  });
}

function fromServer(name: string, server: Record<string, unknown>): Finding {
  const { command, args, url, cwd, bearer_token_env_var: token } = server;
  if (server.enabled_tools ?? server.disabled_tools) {
    return left(`the MCP server ${name}`, 'it limits its tools; add it with `paddock mcp add` and a rule');
  }
  const variable = (named: unknown): string => `\${${String(named)}}`;
  const passed = Array.isArray(server.env_vars)
    ? server.env_vars.map((each) => [String(each), `\${${String(each)}:-}`])
    : [];
  const env = [...entriesOf(server.env), ...passed];
  const headers = [
    ...entriesOf(server.http_headers),
    ...entriesOf(server.env_http_headers).map(([header, named]) => [header, variable(named)]),
    ...(token ? [['Authorization', `Bearer ${variable(token)}`]] : []),
  ];
  const table = (entries: readonly (readonly unknown[])[]): unknown =>
    entries.length > 0 ? Object.fromEntries(entries) : undefined;
  return checkedServer(name, {
    command,
    args,
    url,
    cwd,
    env: table(env),
    headers: table(headers),
    disabled: server.enabled === false || undefined,
    startupSeconds: server.startup_timeout_sec,
    timeoutSeconds: server.tool_timeout_sec,
  });
}

/** A `.rules` file is a program. Only a `prefix_rule` of plain words is taken, and any other is named. */
export function fromCodexRules(text: string): Finding[] {
  return text
    .replace(/^\s*#.*/gm, '')
    .split(/^(?=prefix_rule\()/m)
    .filter((call) => call.trim())
    .map((call) => {
      const words = tryParse(
        /\bpattern\s*=\s*(\[(?:\s*"(?:[^"\\]|\\.)*"\s*,?)+\s*\])/.exec(call)?.[1]?.replace(/,\s*\]$/, ']') ?? '',
      );
      const decision = /\bdecision\s*=\s*["']?(\w+)/.exec(call)?.[1] ?? 'allow';
      const verdict = Object.entries(VERDICTS).find(([name]) => name === decision)?.[1];
      if (!call.startsWith('prefix_rule(') || !Array.isArray(words) || !verdict) {
        return left(shorten(call.replace(/\s+/g, ' '), 80), 'only a prefix_rule of plain words can be taken');
      }
      const rule = `run_command(${words.map(String).map(quoteWord).join(' ')} *)`;
      return checkedRule(verdict, rule, rule);
    });
}
