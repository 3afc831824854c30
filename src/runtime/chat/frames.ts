import type { Frame } from '../../protocol/chat.ts';
import { LIVE_OUTPUT_LENGTH } from '../../protocol/transcript.ts';
import { safe, sliceRedacted } from '../../security/secrets/compose.ts';

/** The one frame that says what these two do, if there is one. For a reader that is behind. */
export function mergeFrames(last: Frame, next: Frame): Frame | undefined {
  if (last.type === 'status' && next.type === 'status') return next;
  if ((last.type === 'text' || last.type === 'reasoning') && next.type === last.type) {
    return { ...last, text: safe`${last.text}${next.text}` };
  }
  if (last.type !== 'tool_output' || next.type !== 'tool_output' || last.id !== next.id) return undefined;
  const text = safe`${last.text}${next.text}`;
  // A command may print without end, and a screen shows only the last of it.
  return {
    ...last,
    text: text.length > 2 * LIVE_OUTPUT_LENGTH ? sliceRedacted(text, text.length - LIVE_OUTPUT_LENGTH) : text,
  };
}
