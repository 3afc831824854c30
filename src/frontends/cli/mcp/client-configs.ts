/** How a client starts `paddock serve`. */
export interface ServerCommand {
  readonly command: string;
  readonly args: readonly string[];
}

interface ClientConfig {
  /** Where the text goes. */
  readonly place: string;
  text(launch: ServerCommand): string;
}

const asJson = (value: unknown): string => JSON.stringify(value, null, 2);
const common = (paddock: ServerCommand): string => asJson({ mcpServers: { paddock } });

export const CLIENT_CONFIGS: Readonly<Record<string, ClientConfig>> = {
  'claude-code': {
    place: 'Claude Code: run',
    text: ({ command, args }) => `claude mcp add paddock -- ${[command, ...args].map(shellWord).join(' ')}`,
  },
  'claude-desktop': { place: 'Claude Desktop: claude_desktop_config.json', text: common },
  codex: {
    place: 'Codex: ~/.codex/config.toml',
    text: ({ command, args }) =>
      `[mcp_servers.paddock]\ncommand = ${JSON.stringify(command)}\nargs = ${JSON.stringify(args)}`,
  },
  cursor: { place: 'Cursor: ~/.cursor/mcp.json', text: common },
  gemini: { place: 'Gemini CLI: ~/.gemini/settings.json', text: common },
  vscode: {
    place: 'VS Code: .vscode/mcp.json',
    text: (launch) => asJson({ servers: { paddock: { type: 'stdio', ...launch } } }),
  },
};

/** Every client's configuration, with those that read the same form printed once. */
export function allConfigs(launch: ServerCommand): string {
  const places = new Map<string, string[]>();
  for (const config of Object.values(CLIENT_CONFIGS)) {
    const text = config.text(launch);
    places.set(text, [...(places.get(text) ?? []), `# ${config.place}`]);
  }
  return [...places].map(([text, headings]) => [...headings, text].join('\n')).join('\n\n');
}

function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}
