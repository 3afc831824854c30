import type { Environment } from '../../config/folders.ts';
import { isCredentialName } from '../secrets/secret-files.ts';
import type { SandboxOptions, SpawnRequest } from './sandbox-types.ts';

type Variables = Record<string, string>;

/** Each names a file or folder of trusted certificates. */
export const CERTIFICATE_VARIABLES = [
  'SSL_CERT_FILE',
  'SSL_CERT_DIR',
  'NODE_EXTRA_CA_CERTS',
  'CURL_CA_BUNDLE',
  'REQUESTS_CA_BUNDLE',
  'PIP_CERT',
  'GIT_SSL_CAINFO',
  'CARGO_HTTP_CAINFO',
  'npm_config_cafile',
];

/** Each names the folder of a toolchain. */
export const TOOLCHAIN_VARIABLES = [
  'JAVA_HOME',
  'GOROOT',
  'RUSTUP_HOME',
  'PYENV_ROOT',
  'RBENV_ROOT',
  'NVM_DIR',
  'VOLTA_HOME',
  'ASDF_DATA_DIR',
  'VIRTUAL_ENV',
  'CONDA_PREFIX',
  'ANDROID_HOME',
  'DOTNET_ROOT',
];

const PASSED = new RegExp(
  `^(?:${[
    'PATH|USER|LOGNAME|SHELL|TZ|LANG|LANGUAGE|LC_[A-Z]+|NO_COLOR',
    'GIT_(?:AUTHOR|COMMITTER)_(?:NAME|EMAIL)',
    'CC|CXX|CFLAGS|CXXFLAGS|CPPFLAGS|LDFLAGS|PKG_CONFIG_PATH|RUSTFLAGS|RUSTUP_TOOLCHAIN|PYENV_VERSION',
    'GO(?:FLAGS|PROXY|PRIVATE|NOPROXY|SUMDB|NOSUMDB|TOOLCHAIN)|CGO_ENABLED',
    'npm_config_registry|NPM_CONFIG_REGISTRY|PIP_(?:EXTRA_)?INDEX_URL|PIP_TRUSTED_HOST|UV_(?:DEFAULT_INDEX|INDEX_URL)',
    ...CERTIFICATE_VARIABLES,
    ...TOOLCHAIN_VARIABLES,
  ].join('|')})$`,
);
const OF_THE_TERMINAL = /^(?:TERM|COLORTERM|COLUMNS|LINES|PAGER|EDITOR|VISUAL)$/;
const OF_THE_USER = /^(?:HOME|TMPDIR|XDG_[A-Z]+_HOME|CARGO_HOME|GOPATH|(?:https?|all|no)_proxy)$/i;
const URL_WITH_LOGIN = /:\/\/[^/\s]*@/;

/** Nobody is there to page, edit or answer. */
const UNATTENDED = {
  TERM: 'dumb',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  EDITOR: 'false',
  VISUAL: 'false',
  // Accepts a prepared message, as `rebase --continue` needs; a commit without one still fails.
  GIT_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
  PYTHONUNBUFFERED: '1',
};

/** An allow-list of the user's variables, then the back end's own, then those that the user or the caller named. */
export function commandEnvironment(options: SandboxOptions, request: SpawnRequest, ofBackEnd: Variables): Variables {
  const { environment, scope } = options;
  const granted = Object.entries(environment).filter(([name]) => scope.grants.env.includes(name));
  return {
    PATH: '/usr/local/bin:/usr/bin:/bin',
    ...harmless(environment, PASSED),
    ...(request.output === 'inherit' ? harmless(environment, OF_THE_TERMINAL) : UNATTENDED),
    ...ofBackEnd,
    ...options.standIns?.variables(request.allowance, ofBackEnd.NODE_USE_ENV_PROXY !== undefined),
    ...(Object.fromEntries(granted) as Variables),
    ...request.env,
  };
}

/** The user's folders and proxies, for a command that is not confined. */
export function usersOwnVariables(environment: Environment): Variables {
  return harmless(environment, OF_THE_USER);
}

/** Sends a confined command's connections to Paddock's proxy, apart from those to its own servers. */
export function proxyVariables(url: string): Variables {
  const own = 'localhost,127.0.0.1,::1,0.0.0.0';
  return {
    http_proxy: url,
    https_proxy: url,
    HTTP_PROXY: url,
    HTTPS_PROXY: url,
    no_proxy: own,
    NO_PROXY: own,
    NODE_USE_ENV_PROXY: '1',
    // In each chat's new home, even `npm test` would look for a newer npm, and so raise a question about its host.
    npm_config_update_notifier: 'false',
  };
}

/** The variables with these names, less any that holds a credential. */
export function harmless(environment: Environment, names: RegExp): Variables {
  const kept = Object.entries(environment).filter(
    ([name, value]) =>
      names.test(name) && value !== undefined && !isCredentialName(name) && !URL_WITH_LOGIN.test(value),
  );
  return Object.fromEntries(kept) as Variables;
}
