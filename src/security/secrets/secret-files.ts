import fs from 'node:fs';
import { join } from 'node:path';

const SAMPLE = /[._-](?:example|sample|template|tmpl|dist|defaults?|schema)(?:\.|$)|^(?:example|sample|template)[._-]/;
/** As a pattern. No file that ends in one is a secret file. */
export const SOURCE_EXTENSIONS = '[cm]?[jt]sx?|py|rb|go|rs|java|kt|cs|php';
const SOURCE_CODE = new RegExp(String.raw`\.(?:${SOURCE_EXTENSIONS}|md)$`);
const SECRET_NAME = new RegExp(
  [
    String.raw`^\.env(?:rc)?(?:[._-].*)?$|\.env$|^\.dev\.vars(?:\..*)?$|^\.flaskenv$`,
    String.raw`^[._]netrc$|^\.(?:npmrc|pypirc|pgpass|my\.cnf|git-credentials|htpasswd|s3cfg|boto|dockercfg|vault-token)$`,
    String.raw`^id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][\w-]*)?$|\.(?:pem|key|p8|ppk)$`,
    String.raw`^\.?(?:secrets?|credentials)(?:\.[\w-]+)?\.(?:json|ya?ml|toml|ini|properties|txt)$|^\.secrets?$|^credentials$`,
    String.raw`\.secrets?(?:\.(?:json|ya?ml|toml))?$|\.tfvars(?:\.json)?$|^kubeconfig$`,
    String.raw`^(?:service[_-]?account|client_secret).*\.json$`,
  ].join('|'),
);
const SECRET_PATH = /(?:^|[\\/])(?:\.docker[\\/]config\.json|\.kube[\\/]config)$/;

/** Whether a file's name says that it exists to hold credentials. Samples such as `.env.example` do not. */
export function isSecretFile(path: string): boolean {
  const name = path.slice(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1).toLowerCase();
  return (SECRET_NAME.test(name) && !SAMPLE.test(name) && !SOURCE_CODE.test(name)) || SECRET_PATH.test(path);
}

/** The secret files that lie directly in a folder. */
export function secretFilesIn(folder: string): string[] {
  return fs
    .readdirSync(folder)
    .filter((name) => isSecretFile(`${folder}/${name}`))
    .map((name) => join(folder, name));
}

const CREDENTIAL_WORD =
  /(?:secrets?|passw(?:or)?ds?|passphrase|token|credentials?|(?:api|access|secret|private|app|auth|master|license)key)$|^(?:pass|pwd|pw|creds|auth|authorization|bearer|pat|psk|jwt|dsn|salt|pepper|cookie|mnemonic|sshpass)$/;
const HARMLESS_KEY =
  /^(?:public|pub|publishable|primary|foreign|sort|partition|cache|idempotency|row|object|map|hash|range|unique|index|lookup|storage|translation|i18n|hot|short|shortcut|meta|ctrl|alt|shift|gpg|site|host|data|s3|project|group|routing)$/;
const TRAILING_WORD =
  /^(?:\d+|v\d+|value|val|str|string|data|base|b64|base64|hex|raw|plain|text|prod|production|live|dev|test|staging|old|new|current|previous|primary|secondary|ro|rw)$/;

const MAX_NAMES_REMEMBERED = 1000;
const verdicts = new Map<string, boolean>();

/** Whether a variable or field of this name holds a credential: `DB_PASSWORD` and `apiKey`, but not `TOKEN_URL`. */
export function isCredentialName(name: string): boolean {
  // Each call asks about the same few fields, and each command about the same variables.
  const verdict = verdicts.get(name) ?? endsInCredential(name);
  if (verdicts.size < MAX_NAMES_REMEMBERED && name.length < 100) verdicts.set(name, verdict);
  return verdict;
}

function endsInCredential(name: string): boolean {
  const words = name
    .replace(/([a-z\d])([A-Z])|([A-Z])([A-Z][a-z])/g, '$1$3 $2$4')
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter((word) => word !== '');
  while (words.length > 1 && TRAILING_WORD.test(words.at(-1) ?? '')) words.pop();
  const last = (words.at(-1) ?? '').replace(/\d+$/, '');
  if (last === 'key' || last === 'keys') return words.length > 1 && !HARMLESS_KEY.test(words.at(-2) ?? '');
  // PWD alone is the working directory.
  return CREDENTIAL_WORD.test(last) && name !== 'PWD';
}
