import { EXIT } from '../../../base/errors.ts';
import { oneLine } from '../../../base/terminal-text.ts';
import { counted } from '../../../base/wording.ts';
import type { TrialReport } from '../../../extensions/mcp/trial.ts';
import { withCheckout } from '../../../runtime/index.ts';
import { ConfiguredServers } from '../../../runtime/mcp-servers.ts';
import { type SettingsOptions, resolveSettings } from '../access-options.ts';
import { confirm } from '../confirm.ts';
import { interruptSignal } from '../interrupt.ts';
import { inform, print, printJson } from '../output.ts';

export interface ManageOptions extends Pick<SettingsOptions, 'workspace' | 'sandbox'> {
  readonly json?: boolean;
}

export async function listServers(options: ManageOptions): Promise<void> {
  const servers = await withServers(options, (configured) => configured.list());
  if (options.json) return printJson(servers);
  if (servers.length === 0) inform('There are no MCP servers. Add one with `paddock mcp add`.');
  for (const { name, origin, disabled, ...details } of servers) {
    print(oneLine(`${name} (${origin} settings${disabled ? ', disabled' : ''})`));
    const given = Object.entries<string | readonly string[] | undefined>(details).filter(([, value]) => value?.length);
    for (const [key, value] of given) print(oneLine(`  ${key}: ${[value].flat().join(', ')}`));
  }
}

export async function removeServer(name: string, options: ManageOptions): Promise<void> {
  await withServers(options, (servers) => servers.remove(name));
  print(`Removed ${name}.`);
}

export async function checkServers(name: string | undefined, options: ManageOptions): Promise<void> {
  const mayReach = (server: string, hosts: readonly string[]): Promise<boolean> =>
    confirm(`${server} failed to start without reaching ${hosts.join(', ')}. Always let it?`);
  const signal = interruptSignal();
  const reports = await withServers(options, (servers) => servers.check(name, { signal, mayReach }));
  if (options.json) printJson(reports);
  else for (const report of reports) printReport(report, name !== undefined);
  if (reports.length === 0) inform('There are no MCP servers to check.');
  if (reports.some(({ ok }) => !ok)) process.exitCode = signal.aborted ? EXIT.interrupted : EXIT.failed;
}

function printReport({ name, error, hint, warnings, tools }: TrialReport, inFull: boolean): void {
  print(`${name}: ${error ?? counted(tools.length, 'tool')}`);
  if (hint) inform(`hint: ${hint}`);
  for (const warning of warnings) inform(`warning: ${warning}`);
  for (const tool of inFull ? tools : []) {
    print(oneLine(`  ${tool.name}${tool.changed ? ' (changed)' : ''}: ${tool.description}`));
  }
}

export async function logIn(name: string, options: ManageOptions): Promise<void> {
  const show = ({ href }: URL): void => inform(`Open this address in a browser on this machine:\n${href}`);
  await withServers(options, (servers) => servers.logIn(name, show, interruptSignal()));
  print(`Signed in to ${name}.`);
}

export async function logOut(name: string, options: ManageOptions): Promise<void> {
  await withServers(options, (servers) => servers.logOut(name));
  print(`Forgot the tokens for ${name}.`);
}

function withServers<T>(
  { workspace, sandbox }: ManageOptions,
  use: (servers: ConfiguredServers) => T | Promise<T>,
): Promise<T> {
  const settings = resolveSettings({ workspace, sandbox });
  for (const { message } of settings.last.warnings) inform(`warning: ${message}`);
  return withCheckout(settings, (checkout) => use(new ConfiguredServers(checkout)));
}
