import { repositoryAround } from '../protection/git-layout.ts';
import { listFolder } from '../protection/reading.ts';
import fs from 'node:fs';
import path from 'node:path';
import { Refusal } from '../../base/errors.ts';
import { isWithin, mayBeWithin } from '../../base/paths.ts';
import { readSmallFile } from '../../base/small-file.ts';
import { type Scope, parseSecretGrant } from '../../config/access.ts';
import { privatePaths } from '../../config/folders.ts';
import { grantedPath } from '../../config/settings.ts';
import type { GateBoundary, Location, PathBoundary, PathGrants, PathUse } from '../files/workspace-types.ts';
import { destinationOf, parseAuthority } from '../network/hosts.ts';
import type { ResolvedEffect } from '../policy/decide.ts';
import { shellQuoted } from '../policy/shell/quote.ts';
import type { ParsedCommand } from '../policy/shell/shell-types.ts';
import { protectedDepth } from '../protection/names.ts';
import type { Protection } from '../protection/protection-types.ts';
import { ancestorsOf } from '../sandbox/reach.ts';
import type { Allowance, Sandbox } from '../sandbox/sandbox-types.ts';
import type { PlaceholderUse, Redactor } from '../secrets/redactor-types.ts';
import type { Checkpointer } from './checkpointer.ts';
import type { Effect } from './tool.ts';

const MAX_ORIGIN_BYTES = 64 * 1024 * 1024;

export interface Lookups {
  readonly scope: Scope;
  readonly boundary: GateBoundary;
  readonly sandbox: Sandbox;
  readonly protection: Protection;
  readonly redactor: Redactor;
  readonly checkpoints: Checkpointer;
}

export interface Resolution {
  readonly effects: readonly ResolvedEffect[];
  /** Where each path that the call named lay when it was decided on. */
  readonly locations: ReadonlyMap<string, Location>;
}

/** Looks up what the decision needs. Throws a `Refusal` for what no mode and no answer could allow. */
export async function resolveEffects(
  declared: readonly Effect[],
  input: unknown,
  lookups: Lookups,
): Promise<Resolution> {
  const effects: ResolvedEffect[] = [];
  const locations = new Map<string, Location>();

  const locate = (name: string, use: PathUse): Location => {
    // An edit names its file twice: to write, and then to read. Only outside the workspace can the two differ.
    const written = use === 'read' ? locations.get(name) : undefined;
    if (written?.zone === 'workspace') return written;
    const location = lookups.boundary.locateAnywhere(name, use);
    locations.set(name, written ? { ...location, isProtected: written.isProtected } : location);
    return location;
  };

  if (declared.some(({ kind }) => kind !== 'read' && kind !== 'write')) refusePlaceholders(input, lookups.redactor);

  for (const effect of declared) {
    switch (effect.kind) {
      case 'read':
        effects.push(resolveRead(locate(effect.path, 'read'), lookups.scope));
        break;
      case 'write':
        effects.push(
          resolveWrite(locate(effect.path, effect.entry ? 'entry' : 'write'), effect.text, lookups.redactor),
        );
        if (effect.deletes) {
          effects.push(...(await resolveLosses([locations.get(effect.path)?.absolute ?? ''], lookups, true)));
        }
        break;
      case 'run':
        effects.push(...(await resolveRun(effect.command, effect.permissions ?? {}, lookups)));
        break;
      case 'input':
        effects.push({ kind: 'input', confined: lookups.sandbox.tier !== 'off' });
        break;
      case 'connect':
        effects.push({ kind: 'connect', destination: destinationOf(effect.url) });
        break;
      case 'mcp':
        effects.push({ ...effect, changed: effect.changed ?? false });
        break;
    }
  }
  return { effects, locations };
}

/** What an approved command may do beyond the chat's grants. */
export function allowanceOf(effects: readonly ResolvedEffect[]): Allowance {
  const paths = (access: 'read' | 'write'): string[] =>
    effects.flatMap((effect) => (effect.kind === 'widen' && effect.access === access ? [effect.path] : []));
  const tracking = effects.flatMap((effect) => (effect.kind === 'track' ? [effect.path] : []));
  return {
    read: paths('read'),
    write: paths('write'),
    tracking,
    unconfined: effects.some(({ kind }) => kind === 'unconfine'),
  };
}

/** The paths outside that a file tool names. They are open to that one call, once it is approved. */
export function outsidePaths(effects: readonly ResolvedEffect[]): PathGrants {
  const paths = (kind: 'read' | 'write'): string[] =>
    effects.flatMap((effect) =>
      effect.kind === kind && effect.location.zone === 'outside' ? [effect.location.absolute] : [],
    );
  return { read: paths('read'), write: paths('write') };
}

/** Who reads one file of another repository will want the next, so a lasting yes is for that repository. */
function resolveRead(location: Location, { folders }: Scope): ResolvedEffect {
  if (location.zone !== 'outside') return { kind: 'read', location };
  const repository = ancestorsOf(location.absolute).find(
    (folder) => !isWithin(folder, folders.home) && fs.existsSync(path.join(folder, '.git')),
  );
  return { kind: 'read', location, repository };
}

// Only a file gets a real value back. Anywhere else the placeholder would stand in for it and do damage.
function refusePlaceholders(input: unknown, redactor: Redactor): void {
  const { foreign, unknown } = redactor.placeholdersIn(JSON.stringify(input));
  const [first] = [...foreign, ...unknown];
  if (first === undefined) return;
  throw new Refusal(
    'placeholder',
    `${first} stands for a hidden value, and only edit_file and write_file put that back. ` +
      'Let the program read the value from its file, and change that file with edit_file.',
  );
}

function resolveWrite(location: Location, text: string | undefined, redactor: Redactor): ResolvedEffect {
  const { foreign, unknown } = placeholdersFor(location.absolute, text ?? '', redactor);
  if (unknown[0] !== undefined) {
    throw new Refusal(
      'placeholder',
      `${unknown[0]} stands for no known value. Read the file again, and copy its placeholders exactly.`,
    );
  }
  return { kind: 'write', location, foreignSecrets: foreign };
}

function placeholdersFor(file: string, text: string, redactor: Redactor): PlaceholderUse {
  const use = redactor.placeholdersIn(text, file);
  if (use.foreign.length + use.unknown.length === 0) return use;
  // The model may have seen this very file through a command, which says nothing of where a value came from.
  const current = readSmallFile(file, MAX_ORIGIN_BYTES);
  if (current) redactor.view(current.text, file);
  return redactor.placeholdersIn(text, file);
}

async function resolveRun(command: string, permissions: Allowance, lookups: Lookups): Promise<ResolvedEffect[]> {
  const { deletionTargets, parseCmdLine, parseCommand } = await import('../policy/shell/index.ts');
  const { scope, sandbox, boundary } = lookups;
  const parsed = process.platform === 'win32' ? parseCmdLine(command) : parseCommand(command);
  const redirects = parsed.writes.map(({ text, literal }) => ({
    target: text,
    location: literal ? locateIfAllowed(boundary, text, 'write') : undefined,
  }));
  const confined = sandbox.tier !== 'off';
  const effects: ResolvedEffect[] = [{ kind: 'run', parsed, redirects, confined, exposure: sandbox.exposure() }];

  for (const name of permissions.read ?? []) effects.push(...resolveWidening(name, 'read', lookups));
  for (const name of permissions.write ?? []) effects.push(...resolveWidening(name, 'write', lookups));
  for (const host of permissions.hosts ?? []) effects.push(resolveHost(host));
  for (const grant of permissions.secrets ?? []) {
    const { host } = parseSecretGrant(grant);
    effects.push({ kind: 'secret', grant }, ...(host ? [resolveHost(host)] : []));
  }
  if (permissions.unconfined) effects.push({ kind: 'unconfine' });
  else if (confined && /\bgit\b/.test(command)) effects.push(...(await resolveGitWork(parsed, lookups)));

  const deleted = deletionTargets(parsed).map((target) => grantedPath(target, scope.workspace, scope.folders.home));
  return [...effects, ...(await resolveLosses(await withMatches(deleted), lookups))];
}

/** A name with a wildcard stands for those that it matches in its folder. */
async function withMatches(targets: readonly string[]): Promise<string[]> {
  const patterns = targets.filter((target) => /[*?[]/.test(path.basename(target)));
  if (patterns.length === 0) return [...targets];
  const { default: picomatch } = await import('picomatch');
  const matches = patterns.flatMap((pattern) => {
    const isMatch = picomatch(path.basename(pattern), { noextglob: true, nonegate: true });
    const folder = path.dirname(pattern);
    return listFolder(folder).flatMap(({ name }) => (isMatch(name) ? path.join(folder, name) : []));
  });
  return [...targets, ...matches];
}

async function resolveLosses(
  targets: readonly string[],
  { checkpoints, scope }: Lookups,
  byFileTool = false,
): Promise<ResolvedEffect[]> {
  const lost = targets.length > 0 ? await checkpoints.irreplaceable(targets, byFileTool) : [];
  return lost.length > 0
    ? [{ kind: 'destroy', paths: lost.map((target) => path.relative(scope.workspace, target) || '.') }]
    : [];
}

async function resolveGitWork(
  parsed: ParsedCommand,
  { scope, sandbox, protection }: Lookups,
): Promise<ResolvedEffect[]> {
  const { foreseeGitWrites } = await import('../protection/git-foresight.ts');
  // The basic tier locks nothing, and leaves content from an earlier commit in place.
  const locked = (): readonly string[] => (sandbox.tier === 'full' ? protection.sensitivePaths().locked : []);
  const { protectedPaths, tracking, outside } = foreseeGitWrites(parsed, scope, locked);
  return [
    ...protectedPaths.map((file) => ({ kind: 'widen', access: 'write', path: file, isProtected: true }) as const),
    ...outside.map((folder) => ({ kind: 'widen', access: 'write', path: folder, isProtected: false }) as const),
    ...tracking.map((file) => ({ kind: 'track', path: file }) as const),
  ];
}

function resolveWidening(
  name: string,
  access: 'read' | 'write',
  { scope, boundary, protection }: Lookups,
): ResolvedEffect[] {
  const { folders, workspace } = scope;
  const target = grantedPath(name, workspace, folders.home);
  const closed = access === 'write' ? [...privatePaths(folders), folders.installation] : privatePaths(folders);
  if (closed.some((folder) => mayBeWithin(folder, target))) {
    throw new Refusal('outside_workspace', `${target} is Paddock's own, and no command may ${access} it.`);
  }
  if (!isWithin(workspace, target)) {
    // The project's own git folder keeps its hooks and settings locked.
    if (
      access === 'write' &&
      target === repositoryAround(workspace)?.common &&
      protection.sensitivePaths().projectFolders.some((own) => isWithin(own, target))
    ) {
      return [{ kind: 'widen', access, path: target, isProtected: false }];
    }
    const alreadyReadable = access === 'read' && locateIfAllowed(boundary, target, 'read');
    // Such as the git folder above a workspace: its hooks open with it, so the question must say what it is.
    const isProtected =
      access === 'write' &&
      (protectedDepth(target.split(path.sep)) !== -1 || protection.sensitivePaths().locked.includes(target));
    return alreadyReadable ? [] : [{ kind: 'widen', access, path: target, isProtected }];
  }
  const { isProtected } = boundary.locate(target, access);
  return access === 'write' && isProtected ? [{ kind: 'widen', access, path: target, isProtected }] : [];
}

function resolveHost(text: string): ResolvedEffect {
  if (text.includes('://')) return { kind: 'connect', destination: destinationOf(text) };
  const authority = parseAuthority(text);
  if (!authority) {
    throw new Refusal('invalid_input', `"${text}" in permissions.hosts is no host. Write HOST or HOST:PORT.`);
  }
  return { kind: 'connect', destination: { host: authority.host, port: authority.port ?? 443 } };
}

function locateIfAllowed(boundary: PathBoundary, name: string, use: PathUse): Location | undefined {
  try {
    return boundary.locate(name, use);
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

/** A program with its arguments, as the rules see a command. */
export async function parseArgv(argv: readonly string[]): Promise<ParsedCommand> {
  return (await import('../policy/shell/index.ts')).parseCommand(argv.map(shellQuoted).join(' '));
}
