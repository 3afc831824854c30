import { problemOf } from '../../extensions/hooks/list.ts';
import { messageOf } from '../../base/errors.ts';
import { isRecord, tryParse } from '../../base/json.ts';
import { compileRules } from '../../security/policy/rules/compile.ts';
import { type HookSettings, type McpServerSettings, settingsSchemas } from '../../config/settings-schema.ts';

/** One thing in another agent's settings. */
export type Finding =
  | { readonly kind: 'rule'; readonly verdict: 'allow' | 'ask' | 'deny'; readonly rule: string }
  | { readonly kind: 'hook'; readonly event: string; readonly group: HookSettings[string][number] }
  | { readonly kind: 'server'; readonly name: string; readonly server: McpServerSettings }
  | { readonly kind: 'left'; readonly what: string; readonly why: string };

export function left(what: string, why: string): Finding {
  return { kind: 'left', what, why };
}

export function entriesOf(value: unknown): [string, unknown][] {
  return Object.entries(isRecord(value) ? value : {});
}

export function checkedRule(verdict: 'allow' | 'ask' | 'deny', rule: string, written: string): Finding {
  try {
    compileRules({ [verdict]: [rule] });
    return { kind: 'rule', verdict, rule };
  } catch (error) {
    return left(`the ${verdict} rule ${written}`, messageOf(error).replace(/^.*is not valid: /s, ''));
  }
}

export function checkedServer(name: string, server: unknown): Finding {
  const { data } = settingsSchemas().mcpFile.safeParse({ mcpServers: { server: tryParse(JSON.stringify(server)) } });
  const settings = data?.mcpServers?.server;
  if (!settings || !/^[\w. -]{1,64}$/.test(name)) {
    return left(`the MCP server ${name}`, 'its name or its settings cannot be read');
  }
  return settings.type === 'sse'
    ? left(`the MCP server ${name}`, 'it uses the old SSE transport')
    : { kind: 'server', name, server: settings };
}

export function hooksIn(value: unknown): Finding[] {
  return entriesOf(value).flatMap(([event, groups]) => {
    const { data } = settingsSchemas().hooks.safeParse({ groups });
    return (
      data?.groups?.flatMap(({ matcher, hooks }) =>
        hooks.map((hook): Finding => {
          const problem = problemOf(event, hook);
          if (problem) return left(`a ${event} hook`, problem);

          return {
            kind: 'hook',
            event,
            group: {
              matcher,
              hooks: [{ type: 'command', command: hook.command, timeout: hook.timeout }],
            },
          };
        }),
      ) ?? left(`the ${event} hooks`, 'they cannot be read')
    );
  });
}
