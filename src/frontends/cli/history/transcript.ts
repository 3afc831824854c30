import { oneLine } from '../../../base/terminal-text.ts';
import { counted, shorten } from '../../../base/wording.ts';
import type { VisibleItem } from '../../../runtime/chat/visible-items.ts';
import { describeCall } from '../../../runtime/history.ts';
import type { ChatSummary } from '../../../store/store-types.ts';
import { localTime } from './story.ts';

/** For reading at a terminal: each call and result takes one line. */
export function* briefTranscript(chat: ChatSummary, items: Iterable<VisibleItem>): Generator<string> {
  yield oneLine(`${chat.title || chat.id}  (${chat.workspace}, ${localTime(chat.createdAt)})`);
  for (const item of items) yield* briefly(item);
}

function briefly(item: VisibleItem): string[] {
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
      const calls = item.calls.map((call) => oneLine(`  ${call.name} ${shorten(describeCall(call).subject)}`));
      return item.text ? [`\n${item.text}`, ...calls] : calls;
    }
  }
}

/** The whole chat, as Markdown. */
export function* markdownTranscript(chat: ChatSummary, items: Iterable<VisibleItem>): Generator<string> {
  yield `# ${oneLine(chat.title || chat.id)}\n\nChat ${chat.id}, in ${oneLine(chat.workspace)}, started ${chat.createdAt}.`;
  for (const item of items) yield `\n${asMarkdown(item).filter(Boolean).join('\n\n')}`;
}

function asMarkdown(item: VisibleItem): string[] {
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
