import { NOT_WORD, alphanumericsAnd, endOf, isIn, matchAt, startsWord } from './characters.ts';
import { KeywordPattern } from './keywords.ts';
import { isSample, isWeak, isWordy, looksRandom } from './randomness.ts';
import type { SecretFinding } from './redactor-types.ts';
import { isCredentialName } from './secret-files.ts';

const NAME_WORDS = 'key secret token pass pw cred auth sig sess sid salt pepper jwt psk cookie _pat'.split(' ');
const NAME_END = new KeywordPattern(NAME_WORDS, new RegExp(String.raw`(?:${NAME_WORDS.join('|')})[\w-]{0,24}`, 'iy'));
const NAME_CHARACTERS = alphanumericsAnd('_-.');
const QUOTE = String.raw`(?:\\{0,3}["'\x60]|&quot;|%22)`;
const BLANK = String.raw`(?:[ \t]|\\t){0,40}`;
const ASSIGNS = [
  String.raw`(?:: ?&?[A-Za-z]{3,12}| string)?${BLANK}(?::{1,3}=|=>|[?.+]=|(?:\|\||\?\?)=?|={1,3}|%3[AD])`,
  String.raw`${BLANK}:(?:\*\*)?(?:\r?\n(?=[ \t]{1,40}["']))?|>(?:\r?\n)?`,
  // The name and the value as two fields, as in Kubernetes and in XML settings.
  String.raw`,?\s{1,40}${QUOTE}?value${QUOTE}?[:=]`,
].join('|');
const MENTIONS = String.raw`[,(](?= ?${QUOTE})|(?: (?:for|of|to) [\w.-]{1,24}(?: [\w.-]{1,24})?)? (?:is|was|to)(?: now)?:? |[ \t]`;
const SEPARATOR = new RegExp(
  String.raw`${QUOTE}?\]?(?:\*\*)?(?:(${ASSIGNS})|${MENTIONS})${BLANK}(?:[bru@]?(${QUOTE}))?(?=[^${NOT_WORD}"'\x60]{8})`,
  'y',
);
const TOKEN = /(?:[\w+/.~-]|%(?!2[26])[\dA-F]{2}|\\\/){8,2048}(?:[:|][\w+/-]{16,512})?={0,2}/y;
const ANY_SYMBOLS = new RegExp(String.raw`[^${NOT_WORD}"'\x60\\]{8,2048}`, 'y');
const CLOSING = /\\{0,3}["'`]|\\[nr]/y;
const PASSWORD_NAME = /(?:pass(?:w(?:or)?d|phrase)?|pwd?)[\d_]*$/i;
const SESSION_NAME = /(?:^|[_.-])(?:sig|signature|sid|session|\w{0,8}sess(?:ion)?[_-]?id)$/i;
const NOT_SECRET_NAME =
  /(?:page|next|starting|continuation|sequence|sync|cancel(?:lation)?|idempotency|request|publickey)[_-]?token$|^sec-websocket-key$/i;
/** Once hidden, a value is hidden everywhere in the chat, so a name in code must not pass for one. */
const IDENTIFIER = /^[a-z]+\d*(?:[._][a-z]+\d*){2,}$|^[A-Za-z][a-z]{2,}(?:[A-Z][a-z]{2,})+$/;
const VARIABLE_FOR_PASSWORD = /^(?:[a-z]+_)*passw(?:or)?d(?:_[a-z]+)+$/;
const TYPE_NAME = /^[A-Z]\w*(?:Str|String|Bytes|Array|Buffer|Hash|Type|Field|Input|Schema|Encoded|Text|Ref|Value|Key)$/;
const HOST_NAME = /^[a-z\d.-]+\.(?:com|org|net)(?::\d+)?$/;
const IN_ARN = /(?<=:\d{12}:secret:)/y;
const NOT_A_SECRET =
  /^(?:[a-z][a-z+]*:\/\/|arn:|urn:|~\/|sha\d+[-:]|pk_|S-1-\d+-|\$2[aby]\$|\$argon|0x[\da-f]{1,16}n?$)|\.(?:[jt]sx?|json|pem|key|txt|ya?ml|crt|py|html|md)$|\]\(https?:/i;
const PATH = /^\.{0,2}\/[\w.-]+\/[a-z\d_./-]*$/;
const CODE =
  /^[!&*(-]*[\w$]+(?:(?:\??\.|::|->)[\w$#]+)*[([<]|^[!([{]|=>|&&|\|\||[=!]=[^=]|^[\w$]+(?:\??\.[\w$]{1,24})+$/;

interface Candidate {
  readonly name: string;
  readonly value: string;
  /** By `=` or `:`, rather than by standing next to the name. */
  readonly assigned: boolean;
}

/** Finds values that look generated, beside a name such as `password` or `API_KEY`. */
export function findNamedValues(text: string): SecretFinding[] {
  const findings: SecretFinding[] = [];
  let examinedUntil = 0;
  for (const ending of NAME_END.matchesIn(text)) {
    if (ending.index < examinedUntil) continue;
    const separator = matchAt(SEPARATOR, text, endOf(ending));
    if (!separator || matchAt(IN_ARN, text, endOf(separator))) continue;
    const start = endOf(separator);
    const name = nameEndingWith(text, ending);
    const value = valueAt(text, start, name, separator);
    const isName =
      separator[2] === undefined &&
      /\s/.test(separator[0]) &&
      isNameInCode(value, separator[0].includes(':=') ? ';' : text.charAt(start + value.length));
    const secret = value.length >= 8 && !isName && isSecret({ name, value, assigned: separator[1] !== undefined });
    if (secret) findings.push({ start, end: start + value.length, kind: kindForName(name) });
    if (secret || value.length > 256) examinedUntil = start + value.length;
  }
  return findings;
}

export function kindForName(name: string): string {
  return PASSWORD_NAME.test(name) ? 'password' : 'credential';
}

function nameEndingWith(text: string, ending: RegExpExecArray): string {
  let start = ending.index;
  while (ending.index - start < 48 && isIn(NAME_CHARACTERS, text, start - 1)) start--;
  if (text[start - 1] === '\\' && startsWord(text, start + 1)) start++;
  const name = text.slice(start, endOf(ending));
  if (name.toLowerCase() !== 'key') {
    return name.slice(name.lastIndexOf('.key') === name.length - 4 ? 0 : name.lastIndexOf('.') + 1);
  }
  const before = /(?:api|access|secret|private|licen[sc]e|signing|encryption|public) $/i.exec(
    text.slice(Math.max(0, start - 12), start),
  );
  return (before?.[0] ?? '') + name;
}

function valueAt(text: string, start: number, name: string, separator: RegExpExecArray): string {
  const quoted = separator[2] !== undefined;
  const asVariable = separator[0] === '=' && name === name.toUpperCase();
  if (quoted || asVariable || PASSWORD_NAME.test(name)) {
    const whole = matchAt(ANY_SYMBOLS, text, start)?.[0] ?? '';
    if (quoted && whole && matchAt(CLOSING, text, start + whole.length)) return whole;
    const bare = whole.replace(/(?:[&;][\w-]+=.*|<\/.*|&quot;.*|%22.*)$/, '').replace(/[,;.)\]}]{1,4}$/, '');
    if (!quoted && (asVariable || !CODE.test(bare))) return bare;
  }
  const token = matchAt(TOKEN, text, start)?.[0] ?? '';
  const called = /[([$]/.test(text.charAt(start + token.length));
  return called || CODE.test(token) ? '' : token.replace(/\.$/, '');
}

/** An unquoted word in camel or snake case, where a type's ending, a password's own name or the next sign shows code. */
function isNameInCode(value: string, next: string): boolean {
  if (
    !/^[A-Za-z_]\w*$/.test(value) ||
    /(?:19|20)\d\d/.test(value) ||
    !isWordy(value.replace(/^[A-Za-z]{1,5}\d{1,5}|\d$/g, '').replace(/Str$/, 'String'), 0.8)
  ) {
    return false;
  }
  const hasHump = /[a-z\d][A-Z]|[A-Za-z]_[A-Za-z]/.test(value);
  return (
    hasHump &&
    (/[;,)]/.test(next) || TYPE_NAME.test(value) || /^[a-z]\w*(?:Passw|_passw|Secret|Token)[a-z]*\d?$/.test(value))
  );
}

function isSecret({ name, value, assigned }: Candidate): boolean {
  if (NOT_A_SECRET.test(value) || PATH.test(value) || NOT_SECRET_NAME.test(name)) return false;
  // Beside a value, rather than assigned one, `pass` is mostly the verb.
  if (!assigned && (HOST_NAME.test(value) || (name === 'pass' && isWordy(value, 0.5)))) return false;
  // A capitalised `Sid` is the label of a statement in an AWS policy.
  if (name === 'Sid' || VARIABLE_FOR_PASSWORD.test(value)) return false;
  const mixed = /\d/.test(value) && /[A-Za-z]/.test(value);
  if (PASSWORD_NAME.test(name) && isCredentialName(name)) {
    if (isSample(value) || isWeak(value) || value === name) return false;
    // People choose passwords, so words with a digit count too.
    const chosen = mixed && assigned && !/^[a-z_]+\d?[a-z_]*$|^[A-Z\d_]+$/.test(value);
    const oneWord = /^[A-Z][a-z-]+$/.test(value);
    return chosen || ((mixed || value.length >= 12) && !oneWord && looksRandom(value));
  }
  const shortest = assigned ? { mixed: 12, plain: 16 } : { mixed: 16, plain: 24 };
  if (value.length < (mixed ? shortest.mixed : shortest.plain)) return false;
  if (!mixed && !/[a-z][A-Z]|^[a-z]+$|^\d+$/.test(value)) return false;
  if (IDENTIFIER.test(value) || (/^[a-z]\w*[a-z](?:Key|Token|Secret)$/.test(value) && isWordy(value, 0.5))) {
    return false;
  }
  if (!looksRandom(value) || !/[A-Za-z\d]{6}/.test(value)) return false;
  // A bare `key` is mostly an index, so its hashes and UUIDs are left alone.
  if (/^-*key$/i.test(name)) return assigned && value.length >= 24 && /[g-z]/.test(value) && /[G-Z]/.test(value);
  return isCredentialName(name) || (assigned && value.length >= 20 && SESSION_NAME.test(name));
}
