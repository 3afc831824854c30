import path from 'node:path';
import { type Command, Option } from 'commander';
import { UsageError } from '../../../base/errors.ts';
import { TIERS } from '../../../protocol/choices.ts';
import { installationRoot, resolveWorkspace } from '../../../runtime/settings.ts';
import { type AddOptions, addServer } from '../mcp/add.ts';
import { CLIENT_CONFIGS, allConfigs } from '../mcp/client-configs.ts';
import type { ManageOptions } from '../mcp/manage.ts';
import { inform, print, printJson } from '../output.ts';
import { workspaceOption } from '../workspace-option.ts';
import { collect } from '../access-options.ts';

interface ConfigOptions {
  readonly workspace?: string;
  readonly client?: string;
  readonly json?: boolean;
}

const DASHES_HINT = 'put -- before the command: paddock mcp add NAME [OPTION…] -- COMMAND [ARG…]';

const manage = (): Promise<typeof import('../mcp/manage.ts')> => import('../mcp/manage.ts');

export function define(command: Command): void {
  command
    .description("Print the configuration that gives a client Paddock's tools, or manage the agent's MCP servers")
    .addOption(workspaceOption())
    .addOption(
      new Option('--client <name>', 'print the configuration of one client').choices(Object.keys(CLIENT_CONFIGS)),
    )
    .option('--json', 'print it in the form that most clients read')
    .action((options: ConfigOptions) => {
      refuseUnknownSubcommand(command);
      printConfig(options);
    });
  command
    .command('add <name> [command...]')
    .description('Add a server to your settings: NAME -- COMMAND [ARG…], or NAME --url URL')
    .option('--url <url>', 'the address of a Streamable HTTP server')
    .option('--header <name:value>', 'a header to send to it; may repeat', collect)
    .option('-e, --env <name=value>', 'a variable for the command; may repeat', collect)
    .option('--allow-read <path>', "let it read a path, relative to each chat's workspace; may repeat", collect)
    .option('--allow-write <path>', 'let it read and write a path; may repeat', collect)
    .option('--allow-host <host[:port]>', 'let it reach a host; may repeat', collect)
    .exitOverride((error) => {
      if (error.code !== 'commander.unknownOption') throw error;
      throw new UsageError(error.message.replace(/^error: /, ''), DASHES_HINT);
    })
    .action((name: string, words: string[], options: AddOptions) => {
      // In `docker run -e NAME=VALUE IMAGE`, the command's own option would be taken for ours.
      if (words.length > 1 && Object.keys(options).length > 0 && !process.argv.includes('--')) {
        throw new UsageError("it is unclear which options are Paddock's and which the command's", DASHES_HINT);
      }
      addServer(name, words, options);
    });

  const subcommand = (usage: string, description: string): Command =>
    command.command(usage).description(description).addOption(workspaceOption());
  // An option may come before or after the subcommand.
  const merged = (options: ManageOptions): ManageOptions => ({ ...command.opts(), ...options });
  subcommand('list', 'List the servers, with their grants')
    .option('--json', 'print an array')
    .action(async (options: ManageOptions) => (await manage()).listServers(merged(options)));
  subcommand('check [name]', 'Start the servers, confined, and list their tools')
    .addOption(new Option('--sandbox <tier>', 'the confinement').choices(TIERS))
    .option('--json', 'print an array')
    .action(async (name: string | undefined, options: ManageOptions) =>
      (await manage()).checkServers(name, merged(options)),
    );
  subcommand('remove <name>', 'Remove a server, with all that is remembered about it').action(
    async (name: string, options: ManageOptions) => (await manage()).removeServer(name, merged(options)),
  );
  subcommand('login <name>', 'Sign in to a server with OAuth').action(async (name: string, options: ManageOptions) =>
    (await manage()).logIn(name, merged(options)),
  );
  subcommand('logout <name>', "Forget a server's tokens").action(async (name: string, options: ManageOptions) =>
    (await manage()).logOut(name, merged(options)),
  );
  // Last, because subcommands inherit it.
  command.allowExcessArguments();
}

function refuseUnknownSubcommand({ args: [word], commands }: Command): void {
  if (word === undefined) return;
  const names = commands.map((known) => known.name()).join(', ');
  throw new UsageError(
    `unknown command 'mcp ${word}'`,
    `use one of ${names}; for one client's configuration, --client NAME`,
  );
}

function printConfig({ workspace, client, json }: ConfigOptions): void {
  // Desktop clients start servers without the shell's PATH, so every path is absolute.
  const program = path.join(installationRoot(), 'dist/paddock.js');
  const args = [program, 'serve', '--allow-local-access', '--workspace', resolveWorkspace(workspace)];
  const launch = { command: process.execPath, args };
  if (json) return printJson({ mcpServers: { paddock: launch } });
  const config = client === undefined ? undefined : CLIENT_CONFIGS[client];
  if (config) inform(`# ${config.place}`);
  print(config ? config.text(launch) : allConfigs(launch));
}
