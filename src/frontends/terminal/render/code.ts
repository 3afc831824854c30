import { makeVisible } from '../../../base/terminal-text.ts';
import { grammars } from '../../views/grammars.ts';
import type { Span } from '../ui/layout.ts';
import { type Paint, blue, cyan, dim, green, magenta, red, yellow } from '../ui/style.ts';

type Node = ReturnType<typeof grammars.highlight>['children'][number];

/** Some grammars are slow on long text. */
const MAX_HIGHLIGHTED_LENGTH = 20_000;
const SCOPES: readonly (readonly [Paint, string])[] = [
  [magenta, 'keyword doctag selector-tag'],
  [green, 'string regexp addition'],
  [yellow, 'number literal symbol bullet'],
  [blue, 'title section name selector-class selector-id'],
  [cyan, 'type built_in attr attribute variable meta'],
  [dim, 'comment quote'],
  [red, 'deletion'],
];
const PAINTS = new Map<string, Paint>(
  SCOPES.flatMap(([paint, scopes]) => scopes.split(' ').map((scope) => [`hljs-${scope}`, paint] as const)),
);

/** The spans of each line. */
export function highlight(source: string, language = ''): Span[][] {
  const code = makeVisible(source);
  const isKnown = code.length <= MAX_HIGHLIGHTED_LENGTH && grammars.registered(language);
  const spans = isKnown
    ? grammars.highlight(language, code).children.flatMap((node) => spansOf(node))
    : [{ text: code }];
  const lines: Span[][] = [[]];
  for (const span of spans) {
    for (const [index, text] of span.text.split('\n').entries()) {
      if (index > 0) lines.push([]);
      lines.at(-1)?.push({ ...span, text });
    }
  }
  return lines;
}

function spansOf(node: Node, paint?: Paint): Span[] {
  if (node.type === 'text') return [{ text: node.value, paint }];
  if (node.type !== 'element') return [];
  const [scope] = [node.properties.className].flat();
  return node.children.flatMap((child) => spansOf(child, PAINTS.get(String(scope)) ?? paint));
}
