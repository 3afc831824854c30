import path from 'node:path';
import { PNPM_STORE } from './package-caches.ts';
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
  'MAVEN_HOME',
  'GRADLE_HOME',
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

/** Each lists folders in which programs look for code. */
export const SEARCH_PATH_VARIABLES = [
  'LD_LIBRARY_PATH',
  'LIBRARY_PATH',
  'CPATH',
  'C_INCLUDE_PATH',
  'CPLUS_INCLUDE_PATH',
  'PKG_CONFIG_PATH',
  'CMAKE_PREFIX_PATH',
  'PYTHONPATH',
  'NODE_PATH',
  'CLASSPATH',
  'PERL5LIB',
  'RUBYLIB',
  'GEM_PATH',
  'PIP_FIND_LINKS',
];
/** A connection waits while the user is asked about its host. A command's own timeout still ends a real stall. */
export const PATIENCE_SECONDS = 6 * 60 * 60;
const PASSED = new RegExp(
  `^(?:${[
    'PATH|USER|LOGNAME|SHELL|TZ|LANG|LANGUAGE|LC_[A-Z]+|NO_COLOR',
    'GIT_(?:AUTHOR|COMMITTER)_(?:NAME|EMAIL)',
    'CC|CXX|CFLAGS|CXXFLAGS|CPPFLAGS|LDFLAGS|MAKEFLAGS|RUSTFLAGS|RUSTUP_TOOLCHAIN|PYENV_VERSION',
    'GO(?:FLAGS|PROXY|PRIVATE|NOPROXY|SUMDB|NOSUMDB|TOOLCHAIN)|CGO_ENABLED',
    'npm_config_registry|NPM_CONFIG_REGISTRY|PIP_(?:EXTRA_)?INDEX_URL|PIP_TRUSTED_HOST|UV_(?:DEFAULT_INDEX|INDEX_URL)',
    'NODE_ENV|NODE_OPTIONS|CI|GOOS|GOARCH|COREPACK_(?!HOME)[A-Z_]+|(?:MAVEN|GRADLE|JAVA)_OPTS|UV_(?:PYTHON|NATIVE_TLS|SYSTEM_CERTS)',
    ...SEARCH_PATH_VARIABLES,
    ...CERTIFICATE_VARIABLES,
    ...TOOLCHAIN_VARIABLES,
  ].join('|')})$`,
);
const OF_THE_TERMINAL = /^(?:TERM|COLORTERM|COLUMNS|LINES|PAGER|EDITOR|VISUAL)$/;
const OF_THE_USER = /^(?:HOME|TMPDIR|XDG_[A-Z]+_HOME|CARGO_HOME|GOPATH|(?:https?|all|no)_proxy)$/i;
// Also an option that loads a file of the user's, as an editor's debugger sets.
const UNFIT_VALUE = /:\/\/[^/\s]*@|(?:passw\w*|secret|token)=|(?:^|\s)(?:--require|--import|-r)[ =]"?\//i;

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

/** For the tools that heed neither HOME and TMPDIR nor the usual proxy variables, and those that give up too soon. */
export function toolVariables(
  {
    home,
    temporary,
    pnpmStore = path.join(home, PNPM_STORE),
    proxy,
  }: { home: string; temporary: string; pnpmStore?: string; proxy: URL },
  environment: Environment,
): Variables {
  const [seconds, milliseconds] = [String(PATIENCE_SECONDS), String(PATIENCE_SECONDS * 1000)];
  const java = {
    'user.home': home,
    'java.io.tmpdir': temporary,
    'http.proxyHost': proxy.hostname,
    'http.proxyPort': proxy.port,
    'https.proxyHost': proxy.hostname,
    'https.proxyPort': proxy.port,
    'aether.connector.http.useSystemProperties': true,
    'aether.connector.connectTimeout': milliseconds,
    'org.gradle.internal.http.connectionTimeout': milliseconds,
    'org.gradle.internal.http.socketTimeout': milliseconds,
  };
  const javaOptions = Object.entries(java)
    .map(([name, value]) => `-D${name}=${value}`)
    .map((option) => (/\s/.test(option) ? `"${option}"` : option));
  return {
    JAVA_TOOL_OPTIONS: [...Object.values(harmless(environment, /^JAVA_TOOL_OPTIONS$/)), ...javaOptions].join(' '),
    // pnpm would put its store in the project, on finding that it cannot link from the home folder.
    PNPM_HOME: path.dirname(pnpmStore),
    pnpm_config_store_dir: pnpmStore,
    XDG_CACHE_HOME: path.join(home, '.cache'),
    YARN_HTTP_PROXY: proxy.origin,
    YARN_HTTPS_PROXY: proxy.origin,
    YARN_HTTP_TIMEOUT: milliseconds,
    npm_config_fetch_timeout: milliseconds,
    PIP_DEFAULT_TIMEOUT: seconds,
    PIP_DISABLE_PIP_VERSION_CHECK: '1',
    UV_HTTP_TIMEOUT: seconds,
    UV_HTTP_CONNECT_TIMEOUT: seconds,
    UV_LINK_MODE: 'copy',
    CARGO_HTTP_TIMEOUT: seconds,
  };
}

/** The variables with these names, less any that holds a credential. */
export function harmless(environment: Environment, names: RegExp): Variables {
  const kept = Object.entries(environment).filter(
    ([name, value]) =>
      names.test(name) &&
      value !== undefined &&
      (!isCredentialName(name) || name === 'COREPACK_INTEGRITY_KEYS') &&
      !UNFIT_VALUE.test(value),
  );
  return Object.fromEntries(kept) as Variables;
}
