import { win32 } from 'node:path';
import { commandEnvironment, harmless, usersOwnVariables } from '../environment.ts';
import type { SandboxOptions, SpawnRequest } from '../sandbox-types.ts';

type Variables = Record<string, string>;

/** Many programs fail without these, and none holds a secret. */
const OF_WINDOWS = new RegExp(
  `^(?:${[
    'SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC|PATHEXT|OS|TEMP|TMP|NUMBER_OF_PROCESSORS|PROCESSOR_ARCHITECTURE',
    'USERNAME|USERDOMAIN|USERPROFILE|HOMEDRIVE|HOMEPATH|APPDATA|LOCALAPPDATA|PUBLIC|ALLUSERSPROFILE|PROGRAMDATA',
    String.raw`(?:COMMON)?PROGRAM(?:FILES(?:\(X86\))?|W6432)|PSMODULEPATH|INCLUDE|LIB|LIBPATH`,
  ].join('|')})$`,
);

const FIXED = {
  // cmd.exe would otherwise run a git.bat from the workspace for `git status`, which a rule may allow.
  NODEFAULTCURRENTDIRECTORYINEXEPATH: '1',
  PYTHONIOENCODING: 'utf-8',
};

/** The bounded environment, with every name in upper case, since Windows takes `Path` and `PATH` for one. */
export function windowsEnvironment(options: SandboxOptions, request: SpawnRequest): Variables {
  const environment = inUpperCase(options.environment);
  const { grants } = options.scope;
  const scope = { ...options.scope, grants: { ...grants, env: grants.env.map((name) => name.toUpperCase()) } };
  // A relative entry would lead into the workspace.
  const PATH = (environment.PATH ?? '')
    .split(win32.delimiter)
    .map((folder) => folder.replaceAll('"', ''))
    .filter((folder) => win32.isAbsolute(folder))
    .join(win32.delimiter);
  const own = { ...harmless(environment, OF_WINDOWS), ...usersOwnVariables(environment), ...FIXED, PATH };
  return inUpperCase(commandEnvironment({ ...options, scope, environment }, request, own));
}

function inUpperCase(variables: SandboxOptions['environment']): Variables {
  return Object.fromEntries(Object.entries(variables).map(([name, value = '']) => [name.toUpperCase(), value]));
}
