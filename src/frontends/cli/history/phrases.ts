import { isRecord } from '../../../base/json.ts';

const LONGEST_TEXT = 160;

/** The part of a call's input that says most, or else all of it. */
export function describeInput(input: unknown): string {
  const fields = isRecord(input) ? input : {};
  const telling = ['command', 'pattern', 'path', 'from', 'to', 'url'].flatMap((name) => fields[name] ?? []);
  const allText = telling.length > 0 && telling.every((value) => typeof value === 'string');
  return shorten(allText ? telling.join(fields.to === undefined ? ' in ' : ' to ') : JSON.stringify(input ?? {}));
}

/** The start of `text`, with its line breaks as spaces. */
export function shorten(text: string, length = LONGEST_TEXT): string {
  const characters = Array.from(
    text
      .trim()
      .slice(0, 2 * length + 2)
      .replaceAll(/\r?\n/g, ' '),
  );
  return characters.length > length ? `${characters.slice(0, length - 1).join('')}…` : characters.join('');
}
