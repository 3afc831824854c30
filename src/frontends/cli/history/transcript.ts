import type { Entry } from '../../../agent/conversation.ts';
import { oneLine } from '../../../base/terminal-text.ts';
import { counted } from '../../../base/wording.ts';
import type { Message } from '../../../models/model-types.ts';
import type { ChatEntry, ChatSummary } from '../../../store/store-types.ts';
import { describeInput, shorten } from './phrases.ts';
import { localTime } from './story.ts';

/** A `remark` is Paddock's own: what it told the model, or what became of a turn. */
export type Item = Message | { readonly role: 'summary' | 'remark'; readonly text: string };

/** What a person may see of a chat. Other kinds stay out: a `placeholder` entry holds a real secret. */
export function* visibleItems(entries: Iterable<ChatEntry>): Generator<Item> {
  const prompts = new Map<string, string>();
  let turn = '';
  for (const { kind, body } of entries as Iterable<Entry>) {
    switch (kind) {
      case 'turn':
        turn = body.id;
        break;
      case 'message':
        if (body.role === 'user') prompts.set(turn, shorten(body.text, 60));
        // Sealed reasoning was never redacted, and means nothing to anyone but its provider.
        yield body.role === 'assistant' ? { ...body, sealed: undefined } : body;
        break;
      case 'compaction':
        yield { role: 'summary', text: body.summary };
        break;
      case 'note':
        yield { role: 'remark', text: body.text };
        break;
      case 'rewind':
        yield {
          role: 'remark',
          text: `The conversation went back to before "${prompts.get(body.turn) ?? body.turn}".`,
        };
        break;
      case 'turn_end':
        if (body.reason !== 'done') {
          yield { role: 'remark', text: `The turn ended early: ${body.error?.message ?? body.reason}.` };
        }
        break;
      default:
        break;
    }
  }
}

/** For reading at a terminal: each call and result takes one line. */
export function* briefTranscript(chat: ChatSummary, items: Iterable<Item>): Generator<string> {
  yield oneLine(`${chat.title || chat.id}  (${chat.workspace}, ${localTime(chat.createdAt)})`);
  for (const item of items) yield* briefly(item);
}

function briefly(item: Item): string[] {
  switch (item.role) {
    case 'user':
      return [`\n${item.text.replace(/^/gm, '> ')}${imageNote(item)}`];
    case 'summary':
      return ['\n(The conversation up to here was summarised for the model.)'];
    case 'remark':
      return [`\n(${oneLine(shorten(item.text))})`];
    case 'tool':
      return [oneLine(`    ${item.name} ${item.ok ? 'gave' : 'failed'}: ${shorten(item.text)}`)];
    case 'assistant': {
      const calls = item.calls.map((call) => oneLine(`  ${call.name} ${describeInput(call.input)}`));
      return item.text ? [`\n${item.text}`, ...calls] : calls;
    }
  }
}

/** The whole chat, as Markdown. */
export function* markdownTranscript(chat: ChatSummary, items: Iterable<Item>): Generator<string> {
  yield `# ${oneLine(chat.title || chat.id)}\n\nChat ${chat.id}, in ${oneLine(chat.workspace)}, started ${chat.createdAt}.`;
  for (const item of items) yield `\n${asMarkdown(item).filter(Boolean).join('\n\n')}`;
}

function asMarkdown(item: Item): string[] {
  switch (item.role) {
    case 'user':
      return ['## User', `${item.text}${imageNote(item)}`];
    case 'summary':
      return ['## Summary of the above', item.text];
    case 'remark':
      return ['## Paddock', fenced(item.text)];
    case 'tool':
      return [`### ${item.ok ? 'Result' : 'Failure'} of ${oneLine(item.name)}${imageNote(item)}`, fenced(item.text)];
    case 'assistant': {
      const calls = item.calls.flatMap(({ name, input }) => [
        `### Call of ${oneLine(name)}`,
        fenced(JSON.stringify(input ?? {}, null, 2), 'json'),
      ]);
      return ['## Assistant', item.text, ...calls];
    }
  }
}

function imageNote({ images }: { readonly images?: readonly unknown[] }): string {
  return images?.length ? ` (with ${counted(images.length, 'image')})` : '';
}

/** The fence is longer than any run of backticks inside, so that the text cannot close it. */
function fenced(text: string, language = ''): string {
  const longestRun = (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2);
  const fence = '`'.repeat(longestRun + 1);
  return `${fence}${language}\n${text.replace(/\n$/, '')}\n${fence}`;
}
