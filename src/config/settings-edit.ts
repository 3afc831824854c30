// Changes one value in a file with comments, and touches as little else as it can.
import { isRecord } from '../base/json.ts';
import {
  type Node,
  applyEdits,
  findNodeAtLocation,
  getNodeValue,
  modify,
  parseTree,
  stripComments,
} from 'jsonc-parser';

type Keys = readonly (string | number)[];

/** A value of `undefined` removes the key. A list or an object is changed entry by entry. */
export function withValue(text: string, keys: Keys, value: unknown): string {
  const node = nodeAt(text, keys);
  const old: unknown = node && getNodeValue(node);
  if (JSON.stringify(old) === JSON.stringify(value)) return text;
  if (Array.isArray(old) && (Array.isArray(value) || value === undefined)) {
    const [had, wanted] = [old, value ?? []].map((list: unknown[]) => list.map((entry) => JSON.stringify(entry)));
    const fewer = (had ?? []).reduceRight(
      (result, entry, index) => (wanted?.includes(entry) ? result : without(result, [...keys, index])),
      text,
    );
    const more = ((value ?? []) as unknown[]).filter((entry) => !had?.includes(JSON.stringify(entry)));
    return tidied(
      more.reduce<string>((result, entry) => withValue(result, [...keys, -1], entry), fewer),
      keys,
      value,
    );
  }
  if (isRecord(old) && (isRecord(value) || value === undefined) && keys[0] === 'rules') {
    const names = new Set([...Object.keys(old), ...Object.keys(value ?? {})]);
    return tidied(
      [...names].reduce((result, name) => withValue(result, [...keys, name], value?.[name]), text),
      keys,
      value,
    );
  }
  if (value === undefined) return without(text, keys);
  return applyEdits(text, modify(text, [...keys], value, { formattingOptions: { insertSpaces: true, tabSize: 2 } }));
}

function nodeAt(text: string, keys: Keys): Node | undefined {
  const root = parseTree(text, [], { allowTrailingComma: true });
  return root && findNodeAtLocation(root, [...keys]);
}

/** What is left of a value that is to go stays only for its comments. */
function tidied(text: string, keys: Keys, value: unknown): string {
  const node = nodeAt(text, keys);
  const rest = node ? text.slice(node.offset, node.offset + node.length) : '';
  return value === undefined && stripComments(rest) === rest ? without(text, keys) : text;
}

/** The library's own removal takes the neighbouring comments along. */
function without(text: string, keys: Keys): string {
  const found = nodeAt(text, keys);
  const node = found?.parent?.type === 'property' ? found.parent : found;
  if (!node) return text;
  const siblings = node.parent?.children ?? [];
  const [before, end] = [siblings[siblings.indexOf(node) - 1], node.offset + node.length];
  const commaAfter = (offset: number): number | undefined => {
    const gap = /^(?:\s|\/\/.*|\/\*[^]*?\*\/)*/.exec(text.slice(offset))?.[0].length ?? 0;
    return text[offset + gap] === ',' ? offset + gap : undefined;
  };
  const comma = commaAfter(end) ?? (before && commaAfter(before.offset + before.length));
  const isAlone = /^,?[ \t]*\r?\n/.test(text.slice(end));
  const start = isAlone ? text.slice(0, node.offset).replace(/\r?\n[ \t]*$/, '').length : node.offset;
  return applyEdits(text, [
    { offset: start, length: end - start, content: '' },
    ...(comma === undefined ? [] : [{ offset: comma, length: 1, content: '' }]),
  ]);
}
