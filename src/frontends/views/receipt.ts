// A receipt in plain words, for a pull request and for the cockpit.
import { oneLine } from '../../base/terminal-text.ts';
import { grouped, shorten } from '../../base/wording.ts';
import type { Receipt, ReceiptFile } from '../../protocol/receipts.ts';

/** `code` is somebody else's text, to be shown as it is. */
export interface ReceiptLine {
  readonly code?: string;
  readonly text?: string;
}

export interface ReceiptSection {
  readonly heading: string;
  readonly lines: readonly ReceiptLine[];
}

export const RECEIPT_CAVEAT =
  "A receipt is made from Paddock's timeline, not from the model's words. Its signature shows that it has not changed since the holder of the key signed it. It does not show that they were honest: whoever holds the key can sign anything. Nor does it show that the change is right.";

const ANSWERED: Readonly<Record<string, string>> = {
  once: 'allowed once',
  chat: 'allowed for this work',
  always: 'allowed for good',
  no: 'declined',
};

export function receiptSections(receipt: Receipt): ReceiptSection[] {
  const { ending, check, usage, files, timeline } = receipt;
  const codes = (values: readonly string[]): ReceiptLine[] => values.map((code) => ({ code }));
  const summary = [
    { text: ending === 'done' ? 'The work came to its end.' : `The work did not come to its end (${ending}).` },
    check
      ? {
          code: check.command,
          text: check.passedOnFinalFiles ? 'passed on the final files.' : 'has NOT passed on the final files.',
        }
      : { text: 'No check was set.' },
    ...receipt.models.map((code) => ({ code, text: 'was the model.' })),
    { text: `Sandbox: ${receipt.sandboxes.join(', ') || 'not started'}. Mode: ${receipt.modes.join(', ') || 'none'}.` },
    {
      text: `${grouped(usage.inputTokens)} tokens in, ${grouped(usage.outputTokens)} out${usage.dollars === undefined ? '' : `, about $${usage.dollars.toFixed(2)}`}.`,
    },
    ...(timeline.isIntact ? [] : [{ text: 'The timeline that this was made from has been ALTERED.' }]),
  ];
  const sections: readonly (readonly [string, readonly ReceiptLine[]])[] = [
    ['Summary', summary],
    ['Asked', receipt.prompts.map(({ by, text }) => ({ code: shorten(text, 600), text: `by ${by}` }))],
    ['Files', files?.map(fileLine) ?? [{ text: 'Not known: no checkpoint of this turn is kept.' }]],
    ['Commands', receipt.commands.map(({ command, status }) => ({ code: shorten(command, 600), text: status }))],
    ['Hosts reached', codes(receipt.hosts)],
    ['Grants', codes(receipt.grants)],
    ['Refused', receipt.refused.map(({ what, code }) => ({ code: what, text: code }))],
    [
      'Questions',
      receipt.approvals.map(({ what, why, by, answer }) => ({
        code: `${shorten(what)} (${why})`,
        text: `${ANSWERED[answer] ?? answer} by ${by}`,
      })),
    ],
    ['Steering flags', codes(receipt.flags)],
    ['Secrets', codes(receipt.secrets)],
  ];
  return sections.map(([heading, lines]) => ({ heading, lines }));
}

function fileLine({ name, kind, sha256, holdsSecret }: ReceiptFile): ReceiptLine {
  return {
    code: name,
    text: `${kind}${sha256 ? `, SHA-256 ${sha256.slice(0, 12)}` : ''}${holdsSecret ? ', holds a secret' : ''}`,
  };
}

export function receiptMarkdown(receipt: Receipt): string {
  const sections = receiptSections(receipt);
  const line = ({ code, text }: ReceiptLine): string =>
    `- ${[code && codeSpan(code), text?.replace(/[\\`*[\]<>@]|(?<!\w)_/g, '\\$&')].filter(Boolean).join(' ')}`;
  const empty = sections.filter(({ lines }) => lines.length === 0).map(({ heading }) => heading.toLowerCase());
  return [
    `## Receipt of ${receipt.of.kind} ${receipt.of.id.slice(0, 8)}`,
    ...sections
      .filter(({ lines }) => lines.length > 0)
      .map(({ heading, lines }) => `### ${heading}\n\n${lines.map(line).join('\n')}`),
    ...(empty.length > 0 ? [`None: ${empty.join(', ')}.`] : []),
    RECEIPT_CAVEAT,
  ].join('\n\n');
}

function codeSpan(text: string): string {
  const fence = '`'.repeat(Math.max(0, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  const padding = fence.length > 1 ? ' ' : '';
  return fence + padding + oneLine(text) + padding + fence;
}
