import { counted } from '../../../base/wording.ts';
import type { Mode } from '../../../protocol/choices.ts';
import { TIER_NAMES, formatDollars, formatTokens } from '../../views/describe.ts';
import type { Chat } from '../chat.ts';
import { brief, dotted, visibleWidth } from '../ui/layout.ts';
import { type Paint, blue, bold, cyan, dim, green, magenta, plain, red, yellow } from '../ui/style.ts';
import type { Work } from '../work.ts';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const MODE_PAINTS: Readonly<Record<Mode, Paint>> = { plan: blue, edit: cyan, auto: plain, bypass: red };
export const TIER_PAINTS = { full: green, basic: yellow, off: red, unavailable: red } as const;
const NEARLY_FULL = 80;

export function activityLine({ label, startedAt }: Work): string {
  const elapsed = performance.now() - startedAt;
  const frame = SPINNER[Math.floor(elapsed / 100) % SPINNER.length] ?? '';
  return `${cyan(frame)} ${brief(label)} ${dim(`${Math.floor(elapsed / 1000)} s · esc stops`)}`;
}

/** What guards the chat, and then what it uses, of which a narrow window drops the end. */
export function statusLine(chat: Chat, hiddenCount: number, width: number): string {
  const { confinement } = chat;
  const { mode, processes: running } = chat.status;
  const guards = [
    bold(MODE_PAINTS[mode](mode)),
    confinement && TIER_PAINTS[confinement.tier](TIER_NAMES[confinement.tier].toLowerCase()),
    hiddenCount > 0 && magenta(`${hiddenCount} hidden`),
    running > 0 && yellow(counted(running, 'process', 'processes')),
  ];
  const use = useOf(chat);
  const lineOf = (): string => `  ${dotted([...guards, ...use])}`;
  while (use.length > 0 && visibleWidth(lineOf()) > width) use.pop();
  return lineOf();
}

function useOf({ status: { context, model }, printer }: Chat): string[] {
  const { inputTokens, outputTokens, dollars } = printer.transcript.spending;
  const percent = context?.window && Math.round((100 * context.tokens) / context.window);
  const name = model.model ?? model.provider ?? 'no model';
  const parts = [
    dim(brief(name)),
    percent !== undefined && (percent >= NEARLY_FULL ? yellow : dim)(`${percent}% context`),
    dollars !== undefined && dim(formatDollars(dollars)),
    inputTokens > 0 && dim(`↑${formatTokens(inputTokens)} ↓${formatTokens(outputTokens)}`),
  ];
  return parts.filter((part) => part !== false);
}
