import { stopLostTasks } from '../../web/access/lost-tasks.ts';
import { Tasks } from '../../../runtime/tasks/index.ts';
import { Argument, type Command, Option } from 'commander';
import { UsageError } from '../../../base/errors.ts';
import { realPathSoFar } from '../../../base/paths.ts';
import { localActor } from '../../../runtime/history.ts';
import { resolveWorkspace } from '../../../runtime/settings.ts';
import { withStore } from '../../../runtime/store.ts';
import { type Account, Accounts, ROLES, type Role } from '../../web/access/accounts.ts';
import { hashPassword } from '../../web/access/passwords.ts';
import { askHidden, readSecret } from '../history/hidden-input.ts';
import { inform, print, printJson } from '../output.ts';

interface Options {
  readonly json?: boolean;
}

export function define(command: Command): void {
  command.addHelpText('after', "\nThe cockpit is one machine's tool, and no host for people who distrust each other.");
  command.command('list', { isDefault: true }).description('List the accounts (the default)').action(list);
  command
    .command('add <name> [workspace...]')
    .description('Add an account; its password is typed unseen or read from standard input')
    .addOption(new Option('--role <role>', 'what it may do').choices(ROLES).default('member'))
    .action(add);
  command.command('password <name>').description('Set a new password, which signs the account out').action(setPassword);
  command
    .command('role <name>')
    .description('Change the role')
    .addArgument(new Argument('<role>').choices(ROLES))
    .action(setRole);
  command.command('assign <name> <workspace>').description('Let a member work in a folder').action(assign);
  command.command('unassign <name> <workspace>').description('Take a folder from a member').action(unassign);
  command.command('remove <name>').description('Remove an account; owners still see its chats').action(remove);
  for (const subcommand of command.commands) subcommand.option('--json', 'print JSON');
}

function withAccounts<T>(use: (accounts: Accounts) => T | Promise<T>): Promise<T> {
  return withStore(async (store) => {
    const accounts = new Accounts(store);
    const result = await use(accounts);
    await stopLostTasks(accounts, new Tasks(store), localActor());
    return result;
  });
}

async function list({ json }: Options): Promise<void> {
  const all = await withAccounts((accounts) => accounts.list());
  if (json) return printJson(all.map(shown));
  if (all.length === 0) inform('There are no accounts. Add one with `paddock users add NAME WORKSPACE`.');
  for (const account of all) print(describe(account));
}

async function add(name: string, folders: string[], options: Options & { role: Role }): Promise<void> {
  const workspaces = [...new Set(folders.map((folder) => resolveWorkspace(folder)))];
  const account = await withAccounts(async (accounts) => {
    accounts.requireFree(name);
    return accounts.add(name, { role: options.role, workspaces, passwordHash: await newPassword(name) }, localActor());
  });
  report('Added', account, options);
}

async function setPassword(name: string, options: Options): Promise<void> {
  await withAccounts((accounts) => accounts.require(name));
  const passwordHash = await newPassword(name);
  await change(name, () => ({ passwordHash }), options);
}

function setRole(name: string, role: Role, options: Options): Promise<void> {
  return change(name, () => ({ role }), options);
}

function assign(name: string, folder: string, options: Options): Promise<void> {
  const added = resolveWorkspace(folder);
  return change(name, ({ workspaces }) => ({ workspaces: [...new Set([...workspaces, added])] }), options);
}

function unassign(name: string, folder: string, options: Options): Promise<void> {
  const taken = realPathSoFar(folder);
  const without = ({ workspaces }: Account): Pick<Account, 'workspaces'> => {
    if (!workspaces.includes(taken)) throw new UsageError(`${taken} is not assigned to ${name}`, 'see `paddock users`');
    return { workspaces: workspaces.filter((workspace) => workspace !== taken) };
  };
  return change(name, without, options);
}

async function remove(name: string, options: Options): Promise<void> {
  report('Removed', await withAccounts((accounts) => accounts.remove(name, localActor())), options);
}

async function change(name: string, edit: Parameters<Accounts['change']>[1], options: Options): Promise<void> {
  report('Changed', await withAccounts((accounts) => accounts.change(name, edit, localActor())), options);
}

async function newPassword(name: string): Promise<string> {
  const password = (await readSecret(`Password for ${name}: `)).replace(/\r?\n$/, '');
  if (process.stdin.isTTY && password !== (await askHidden('Once more: '))) {
    throw new UsageError('the two passwords differ', 'try again; nothing was changed');
  }
  return hashPassword(password);
}

function report(verb: string, account: Account, { json }: Options): void {
  if (json) printJson(shown(account));
  else print(`${verb} ${describe(account)}`);
}

function shown({ id, name, role, workspaces }: Account): object {
  return { id, name, role, workspaces };
}

function describe({ name, role, workspaces }: Account): string {
  return `${name} (${role}): ${role === 'owner' ? 'every workspace' : workspaces.join(', ') || 'no workspace yet'}`;
}
