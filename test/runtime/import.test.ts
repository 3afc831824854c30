import { expect, test } from 'vitest';
import { Scratch } from '../support/scratch.ts';
import { filler } from '../support/synthetic-secrets.ts';

import { parse } from 'jsonc-parser';

const TOKEN = filler(32)('ghp_{a36}');

test("import shows what it takes and what it cannot, writes after a yes, and leaves a repository's to trust", async () => {
  const permissions = {
    allow: ['Bash(npm test:*)', 'mcp__docs__find', 'WebFetch(domain:example.test)'],
    deny: ['Read(./.env)', 'Edit(//etc/**)', 'Bash(a | b)', 'Bash(* --force*)', 'Bash(rm -r*)'],
  };
  const hooks = {
    PreToolUse: [
      {
        hooks: [
          { type: 'command', command: './guard' },
          { type: 'prompt', prompt: 'x' },
          { type: 'command', command: './push-guard', if: 'Bash(git push*)' },
        ],
      },
    ],
  };
  const scratch = new Scratch({
    '../home/.claude/settings.json': `\ufeff${JSON.stringify({ permissions, hooks, model: 'opus' })}`,
    '../home/.claude.json': JSON.stringify({ mcpServers: { docs: { command: 'docs-server', args: [TOKEN] } } }),
    '../home/.codex/config.toml':
      '[mcp_servers.web]\r\nurl = "https://example.test/mcp"\r\nbearer_token_env_var = "WEB_TOKEN"\r\n',
    '../home/.codex/rules/default.rules':
      'prefix_rule(pattern=["git", "push"], decision="forbidden")\nprefix_rule(pattern=["a", ["b", "c"]])\n',
    '.claude/settings.json': JSON.stringify({ permissions: { allow: ['Bash', `Bash(curl -u me:${TOKEN})`] } }),
    '.claude/settings.local.json': '{ broken',
  });
  scratch.write(scratch.folders.settingsFile, '{ "rules": { "deny": [\n// mine\n"read(*.pem)"] } }', 0o600);
  const shown = await scratch.paddock(['import']);
  expect([shown.code, scratch.exists('.paddock')]).toEqual([1, false]);
  expect(shown.stdout).toMatch(
    /cannot take over[^]*WebFetch[^]*Bash\(a \| b\)[^]*"prompt"[^]*setting model[^]*plain words[^]*settings.local.json/,
  );
  expect(shown.stdout).not.toContain(TOKEN);

  await scratch.paddock(['import', '--yes']);
  const text = scratch.read(scratch.folders.settingsFile);
  expect(text).toContain('// mine');
  expect(scratch.read('.paddock/config.json')).not.toContain(TOKEN);
  expect(parse(text)).toMatchObject({
    rules: {
      allow: ['run_command(npm test *)', 'mcp(docs/find)'],
      deny: ['read(*.pem)', 'read(.env)', 'write(/etc/**)', 'run_command(rm -r* *)', 'run_command(git push *)'],
    },
    hooks: { PreToolUse: [{ hooks: [{ command: './guard' }] }] },
    mcpServers: { docs: { args: [TOKEN] }, web: { headers: { Authorization: 'Bearer ${WEB_TOKEN}' } } },
  });
  expect(JSON.parse((await scratch.paddock(['trust', '--json'])).stdout)).toMatchObject({
    state: 'untrusted',
    effects: [expect.stringContaining('run_command(*)')],
  });
  expect(JSON.parse((await scratch.paddock(['import', '--json'])).stdout).taken).toEqual([]);
});

test('doctor lists what is loaded and what is left out', async () => {
  const scratch = new Scratch({
    'AGENTS.md': 'a',
    'CLAUDE.md': 'b',
    '.claude/commands/fix.md': 'Mend it.',
    '.claude/agents/empty.md': '',
  });
  scratch.writeSettings({
    hooks: { Stop: [{ hooks: [{ command: 'npm test' }] }] },
    rules: { deny: ['read(*.local.md)'] },
  });
  const { stdout } = await scratch.paddock(['doctor']);
  expect(stdout).not.toContain('was not read');
  expect(stdout).toMatch(
    /instructions .*AGENTS.md\n.*command +fix, from .*\n.*Stop: npm test.*\n.*CLAUDE.md: .* takes its place\n.*empty.md: it is empty/,
  );
});
