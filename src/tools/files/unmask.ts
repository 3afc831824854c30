import { Refusal } from '../../base/errors.ts';
import type { Location } from '../../security/files/workspace-types.ts';
import { placeholderRanges } from '../../security/secrets/placeholder.ts';
import type { HiddenRange, Redactor } from '../../security/secrets/redactor-types.ts';
import { type Range, type Splice, spliceText } from './splice.ts';
import type { TextFile } from './text-file.ts';

/** Carries splices of a file's view over to its real text. Refuses one that would cut a secret or leave it readable. */
export function unmask(file: TextFile, viewSplices: readonly Splice[], redactor: Redactor): Splice[] {
  const { absolute } = file.location;
  const { hidden } = file.view;
  const splices: Splice[] = [];
  const secrets: Range[] = [];
  let next = 0;
  let growth = 0;
  const realOffset = (offset: number, passed: (range: HiddenRange) => void): number => {
    for (let range = hidden[next]; range && range.viewStart < offset; range = hidden[++next]) passed(range);
    const last = hidden[next - 1];
    if (last && offset < last.viewEnd) throw splitPlaceholder();
    return last ? offset - last.viewEnd + last.end : offset;
  };
  const keep = ({ start, end }: Range): void => void secrets.push({ start: start + growth, end: end + growth });

  for (const splice of viewSplices) {
    const start = realOffset(splice.start, keep);
    const end = realOffset(splice.end, () => {});
    const restored = restoreWithRanges(splice.text, absolute, redactor);
    for (const value of restored.values) keep({ start: start + value.start, end: start + value.end });
    splices.push({ start, end, text: restored.text });
    growth += restored.text.length - (end - start);
  }
  hidden.slice(next).forEach(keep);

  if (secrets.length > 0) checkStaysHidden(spliceText(file.text, splices), secrets, file.location, redactor);
  return splices;
}

/** Refuses unless these ranges of `text` would still be recognised as secrets in a file at `location`. */
export function checkStaysHidden(text: string, ranges: readonly Range[], location: Location, redactor: Redactor): void {
  const secrets = ranges.filter(({ start, end }) => !isLiteralPlaceholder(text.slice(start, end)));
  // Not `view`, which would make the values at home in that file before anyone has approved the change.
  if (secrets.length === 0 || covers(redactor.find(text, location.absolute), secrets)) return;
  throw new Refusal(
    'placeholder',
    `After this change a secret in ${location.shown} would no longer be recognised, and so no longer hidden. ` +
      "Keep the file's name and the text around the placeholder, or ask the user to make the change.",
  );
}

export function splitPlaceholder(): Refusal {
  return new Refusal('placeholder', 'old_text starts or ends inside a placeholder. Take all of it, or none.');
}

function restoreWithRanges(text: string, file: string, redactor: Redactor): { text: string; values: Range[] } {
  const values: Range[] = [];
  let growth = 0;
  const splices = placeholderRanges(text).map(({ start, end }) => {
    const value = redactor.restore(text.slice(start, end), file);
    values.push({ start: start + growth, end: start + growth + value.length });
    growth += value.length - (end - start);
    return { start, end, text: value };
  });
  return { text: spliceText(text, splices), values };
}

function isLiteralPlaceholder(value: string): boolean {
  return placeholderRanges(value).some(({ start, end }) => end - start === value.length);
}

/** Both lists are in order. */
function covers(hidden: readonly Range[], secrets: readonly Range[]): boolean {
  let index = 0;
  return secrets.every(({ start, end }) => {
    let reached = start;
    for (let range = hidden[index]; range && range.start <= reached; range = hidden[++index]) {
      reached = Math.max(reached, range.end);
      if (reached >= end) return true;
    }
    return false;
  });
}
