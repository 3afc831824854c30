import { PROVIDERS } from '../protocol/providers.ts';
import * as z from 'zod';
import { MODES, TIERS, MIN_CONTEXT_WINDOW } from '../protocol/choices.ts';

function buildSchemas() {
  const words = z.array(z.string().min(1));
  const textByName = z.record(z.string(), z.string());
  const count = z.int().positive();

  const grants = {
    allowHosts: words.describe('Hosts that may be reached, as HOST or HOST:PORT'),
    allowRead: words.describe('Paths outside the workspace that may be read'),
    allowWrite: words.describe('Paths outside the workspace that may be read and written'),
  };

  // Loose, because other clients keep keys of their own in the same .mcp.json.
  const mcpServer = z
    .looseObject({
      command: z.string().min(1),
      args: z.array(z.string()),
      env: textByName,
      cwd: z.string().min(1).describe('The folder that it starts in, and may read'),
      url: z.string().min(1),
      headers: textByName,
      disabled: z.boolean(),
      keepRunning: z.boolean().describe('Keep it running between turns, though it can write the workspace'),
      timeoutSeconds: z.number().positive().describe('How long a call may go without an answer or progress'),
      startupSeconds: z.number().positive().describe('How long the first turn waits for it to start'),
      oauth: z
        .looseObject({ clientId: z.string(), clientSecret: z.string(), callbackPort: z.int().min(1).max(65_535) })
        .partial()
        .describe('For a server that does not let clients register themselves'),
      ...grants,
    })
    .partial()
    .refine(({ command, url }) => (command === undefined) !== (url === undefined), 'give either "command" or "url"');

  const mcpServers = z.record(z.string(), mcpServer).describe('MCP servers whose tools the agent may use');

  // Loose, so that one hook of a kind that Paddock lacks is named in a notice and spoils nothing else.
  const hook = z
    .looseObject({
      type: z.string(),
      command: z.string().min(1),
      timeout: z.number().positive().max(86_400),
      ...grants,
    })
    .partial();
  const hooks = z
    .record(
      z.string(),
      z.array(
        z.strictObject({ matcher: z.string().optional(), description: z.string().optional(), hooks: z.array(hook) }),
      ),
    )
    .describe("Commands to run at events, in Claude Code's form");

  const settings = z
    .strictObject({
      $schema: z.string().describe('For editors: the path of dist/settings.schema.json in the installation'),
      provider: z.enum(PROVIDERS).describe('Who serves the model'),
      baseUrl: z.string().min(1).describe("The address of the provider's API"),
      model: z.string().min(1).describe("The model's name; for the local provider, also a GGUF file"),
      contextWindow: z.int().min(MIN_CONTEXT_WINDOW).describe("In tokens. Default: the server's, else the catalogue's"),
      maxOutputTokens: count.describe('The most that one reply may hold, and never more than a quarter of the window'),
      reasoning: z
        .enum(['off', 'low', 'medium', 'high'])
        .describe("How hard the model thinks. Default: the model's own"),
      modelTimeoutSeconds: z
        .number()
        .positive()
        .describe('How long the model server may stay silent. Default 600, or 3,600 on loopback'),
      llamaServer: z
        .string()
        .min(1)
        .describe('The llama-server program, for the local provider. A workspace cannot set it'),
      smallModel: z
        .boolean()
        .describe('Whether the model gets the help for small models. Default: by its size and window'),
      until: z.string().regex(/\S/, 'must be a command').describe("A run's default check, as --until gives it"),
      undo: z.boolean().describe('false takes no checkpoints, so nothing can be undone'),
      mode: z.enum(MODES).describe('What may happen without a question. Default: auto'),
      sandbox: z.enum(TIERS).describe('The confinement. Default: the strongest that works, never off'),
      ...grants,
      allowEnv: words.describe('Environment variables that commands receive'),
      allowSecrets: words.describe('NAME=HOST sends a secret to that host; NAME gives commands its real value'),
      allowTrustd: z
        .boolean()
        .describe('On macOS, commands may have the system check certificates, through which data can leave'),
      limits: z.strictObject({ processes: count, memoryMb: count }).partial().describe('For each command'),
      tasks: z
        .strictObject({ parallel: count, maxSteps: count, maxSeconds: count.max(2_000_000), tokenBudget: count })
        .partial()
        .describe('How many tasks work at once, and the ceilings of each'),
      rules: z
        .strictObject({ allow: words, ask: words, deny: words })
        .partial()
        .describe('Calls that are always allowed, asked about or denied'),
      secrets: z
        .strictObject({
          emailAddresses: z.boolean(),
          phoneNumbers: z.boolean(),
          patterns: z.array(z.strictObject({ kind: z.string().min(1), pattern: z.string().min(1) })),
          exempt: words.describe('Values that are never hidden'),
        })
        .partial()
        .describe('More things to hide from the model, and exemptions'),
      mcpServers,
      hooks,
    })
    .partial();

  return {
    settings,
    /** A workspace may not name a program that Paddock itself starts. */
    workspace: settings.omit({ llamaServer: true }),
    mcpFile: z.object({ mcpServers }).partial(),
    hooks,
  };
}

type Schemas = ReturnType<typeof buildSchemas>;
let built: Schemas | undefined;

/** Built when a file is there to check, since that takes a noticeable part of a start. */
export function settingsSchemas(): Schemas {
  return (built ??= buildSchemas());
}

export type SettingsFile = z.infer<Schemas['settings']>;
export type McpServerSettings = NonNullable<SettingsFile['mcpServers']>[string];
export type HookSettings = z.infer<Schemas['hooks']>;
