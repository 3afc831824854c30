import { PLACEHOLDER } from '../../src/protocol/secret-use.ts';
import type { ComponentChildren, VNode } from 'preact';
import { makeVisible } from '../../src/base/terminal-text.ts';

/** Beyond this many, characters are still spelled out, but without an element each. */
const MAX_MARKS = 500;

/** Untrusted text, with control characters and direction marks spelled out, and placeholders marked. */
export function Plain({ text }: { readonly text: string }): VNode {
  const parts: ComponentChildren[] = [];
  let position = 0;
  for (const { 0: placeholder, index } of text.matchAll(PLACEHOLDER)) {
    parts.push(
      spelledOut(text.slice(position, index)),
      <mark class="secret" title="The model saw only this placeholder">
        {placeholder}
      </mark>,
    );
    position = index + placeholder.length;
  }
  return (
    <>
      {parts}
      {spelledOut(text.slice(position))}
    </>
  );
}

function spelledOut(text: string): ComponentChildren {
  const visible = makeVisible(text);
  if (visible === text || visible.length - text.length > MAX_MARKS * 8) return visible;
  return text.split(/([^\x20-\x7e\n\t])/u).map((piece) => {
    const spelled = makeVisible(piece);
    return spelled === piece ? piece : <mark class="control">{spelled}</mark>;
  });
}

/** Paddock's own words, which put commands in backticks and begin with a small letter. */
export function Sentence({ text }: { readonly text: string }): VNode {
  const pieces = text.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase()).split(/`([^`]+)`/);
  return (
    <>{pieces.map((piece, index) => (index % 2 === 1 ? <code>{makeVisible(piece)}</code> : <Plain text={piece} />))}</>
  );
}

/** A command's output without its colours, and with each progress line as it ended. */
export function settledOutput(output: string): string {
  return output
    .replace(/\x1b\[[\d;]*[mK]/g, '')
    .split('\n')
    .map((line) => line.split('\r').findLast(Boolean) ?? '')
    .join('\n');
}
