// Turns the settings' hooks into programs.
import { ancestorsOf } from '../../security/sandbox/reach.ts';
import type { Origin } from '../../security/gate/unasked.ts';
import { readWhole } from '../../security/protection/reading.ts';
import { privatePaths } from '../../config/folders.ts';
import { isWithin, realPathSoFar } from '../../base/paths.ts';
import { isInAny } from '../../security/sandbox/reach.ts';
import { type Settings, grantedPath } from '../../config/settings.ts';
import type { Scope } from '../../config/access.ts';
import type { HookProgram } from '../../security/gate/hook-process.ts';
import path from 'node:path';

export const HOOK_EVENTS = [
  'SessionStart',
  'UserPromptSubmit',
  'PreToolUse',
  'PostToolUse',
  'Stop',
  'Notification',
] as const;
export type HookEvent = (typeof HOOK_EVENTS)[number];

const DEFAULT_SECONDS = 60;
const MAX_SCRIPT_BYTES = 1024 * 1024;
const PATH_WORD = /(?<![\w/.}:-]|HOME")(~|"\$HOME"|\$HOME|\$\{HOME\})?(\/[\w./@+-]+)/g;

export interface Hook extends HookProgram {
  readonly origin: Origin;
  readonly matcher: RegExp | undefined;
}

export function listHooks({ hooks: all, scope }: Settings): { hooks: Hook[]; problems: string[] } {
  const [hooks, problems]: [Hook[], string[]] = [[], []];
  const paths = (names: readonly string[] = []): string[] =>
    names.map((name) => grantedPath(name, scope.workspace, scope.folders.home));
  for (const origin of ['user', 'workspace'] as const) {
    for (const [event, groups] of Object.entries(all[origin] ?? {})) {
      for (const group of groups) {
        const matcher = compile(group.matcher, problems);
        for (const hook of group.hooks) {
          const problem = problemOf(event, hook);
          if (problem) problems.push(`A ${event} hook is left out: ${problem}.`);
          if (problem || !hook.command) continue;
          const { command, read, ownFiles } =
            origin === 'user' ? withScripts(hook.command, scope) : { command: hook.command, read: [], ownFiles: [] };
          const allowance = {
            read: [...paths(hook.allowRead), ...read],
            write: paths(hook.allowWrite),
            hosts: hook.allowHosts,
            ownFiles,
          };
          hooks.push({ event, origin, matcher, command, allowance, seconds: hook.timeout ?? DEFAULT_SECONDS });
        }
      }
    }
  }
  return { hooks, problems };
}

/** Why Paddock cannot run it. */
export function problemOf(
  event: string,
  { type = 'command', command, ...more }: { readonly type?: string; readonly command?: string },
): string | undefined {
  if (!HOOK_EVENTS.some((known) => known === event)) return `the events are ${HOOK_EVENTS.join(', ')}`;
  if (type !== 'command') return `its type is ${JSON.stringify(type)}, and only commands run`;
  const unknown = ['if', 'args'].find((key) => key in more);
  if (unknown) return `it has "${unknown}", which Paddock does not know; put that into its command`;
  return command ? undefined : 'it has no command';
}

/** Nothing matches everything. So does a broken matcher, or a guard would be off without a sign. */
function compile(matcher: string | undefined, problems: string[]): RegExp | undefined {
  if (!matcher || ['*', '.*'].includes(matcher)) return undefined;
  try {
    return new RegExp(/^[\w|, -]+$/.test(matcher) ? `^(?:${matcher.split(/\s*[|,]\s*/).join('|')})$` : matcher);
  } catch {
    problems.push(`The hook matcher ${JSON.stringify(matcher)} is no regular expression, so it matches everything.`);
    return undefined;
  }
}

/** The scripts that the user's own hook names become readable to it. It gets their real paths, which a sandbox can show. */
function withScripts(
  written: string,
  { folders, workspace, grants }: Scope,
): { command: string; read: string[]; ownFiles: string[] } {
  const [read, ownFiles]: [string[], string[]] = [[], []];
  const command = written.replace(PATH_WORD, (word, home: string | undefined, rest: string) => {
    const named = path.join(home ? folders.home : '', rest);
    const real = realPathSoFar(named);
    // Where a command can write, it could have put a link in the script's place.
    const isPlantable = ancestorsOf(named).some((folder) =>
      isInAny([workspace, ...grants.write], realPathSoFar(folder)),
    );
    if (isPlantable || readWhole(real, MAX_SCRIPT_BYTES)?.includes(0) !== false) return word;
    const isPrivate = isInAny(privatePaths(folders), real);
    if (isPrivate && !isWithin(path.join(folders.config, 'hooks'), real)) return word;
    // A script among others of its kind may load them.
    const folder = ancestorsOf(real).find((each) => path.basename(each) === 'hooks' && !isWithin(each, folders.home));
    if (isPrivate) ownFiles.push(real);
    else read.push(folder ?? real);
    return /^[\w./@+-]+$/.test(real) ? real : word;
  });
  return { command, read, ownFiles };
}
