// Git's configuration is read here as data. Running git on it would obey it.
import { decodeText } from '../../base/text.ts';

export interface GitSetting {
  /** In lower case, like `key`. */
  readonly section: string;
  readonly subsection: string | undefined;
  readonly key: string;
  readonly value: string;
}

export interface GitConfig {
  readonly settings: readonly GitSetting[];
  /** False when a line was not understood. Git might read more into it than `settings` holds. */
  readonly understood: boolean;
}

export const MAX_CONFIG_BYTES = 4 * 1024 * 1024;

const BLANK = /[ \t\r\n]+|[#;][^\n]*/y;
const HEADER = /\[([a-z0-9-]+)(?:\.([a-z0-9.-]*)|[ \t]+"((?:[^"\\\n]|\\[^\n])*)")?\]/iy;
const KEY = /([a-z][a-z0-9-]*)[ \t]*(=|(?=\n))/iy;
const ESCAPES: Readonly<Record<string, string>> = { n: '\n', t: '\t', b: '\b', '"': '"', '\\': '\\', '\n': '' };

export function parseGitConfig(bytes: Uint8Array): GitConfig {
  const text = `${decodeText(bytes).replaceAll('\r\n', '\n')}\n`;
  const settings: GitSetting[] = [];
  let understood = !text.includes('\0');
  let place: Pick<GitSetting, 'section' | 'subsection'> = { section: '', subsection: undefined };
  let at = 0;
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = at;
    const match = pattern.exec(text);
    if (match) at = pattern.lastIndex;
    return match;
  };
  while (at < text.length) {
    if (take(BLANK)) continue;
    const [, section, dotted, quoted] = take(HEADER) ?? [];
    if (section) {
      place = { section: section.toLowerCase(), subsection: quoted?.replace(/\\(.)/gs, '$1') ?? dotted?.toLowerCase() };
      continue;
    }
    const [, key, equals] = take(KEY) ?? [];
    const read = equals ? readValue(text, at) : { value: 'true', end: at };
    if (key && read) settings.push({ ...place, key: key.toLowerCase(), value: read.value });
    else understood = false;
    at = key && read ? read.end : text.indexOf('\n', at);
  }
  return { settings, understood };
}

function readValue(text: string, start: number): { value: string; end: number } | undefined {
  let value = '';
  let spaces = '';
  let quoted = false;
  for (let at = start; at < text.length; at++) {
    const character = text.charAt(at);
    if (character === '\n') return quoted ? undefined : { value, end: at };
    if (!quoted && '#;'.includes(character)) return { value, end: text.indexOf('\n', at) };
    if (!quoted && ' \t\r'.includes(character)) {
      if (value) spaces += ' ';
      continue;
    }
    const piece = character === '\\' ? ESCAPES[text.charAt(++at)] : character.replace('"', '');
    if (piece === undefined) return undefined;
    if (character === '"') quoted = !quoted;
    value += spaces + piece;
    spaces = '';
  }
  return quoted ? undefined : { value, end: text.length };
}

/** `core.hookspath`, or `remote.*.url` for a setting in a subsection. */
export function nameOf({ section, subsection, key }: GitSetting): string {
  return subsection === undefined ? `${section}.${key}` : `${section}.*.${key}`;
}

export function formatGitConfig(settings: readonly GitSetting[]): string {
  let header = '';
  const lines = settings.flatMap(({ section, subsection, key, value }) => {
    const previous = header;
    header = subsection === undefined ? `[${section}]\n` : `[${section} ${quote(subsection)}]\n`;
    return [header === previous ? '' : header, `\t${key} = ${quote(value)}\n`];
  });
  return lines.join('');
}

function quote(text: string): string {
  return `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
}
