import { SMALL_WINDOW } from '../../protocol/choices.ts';
import { tokensIn, tokensInMessages } from '../../agent/budget.ts';
import { Conversation } from '../../agent/conversation.ts';
import { toolDefinitions } from '../../agent/prompt.ts';
import type { ChatStatus } from '../../protocol/chat.ts';
import type { ChatEntry } from '../../store/store-types.ts';
import { BUILT_IN_TOOLS } from '../../tools/index.ts';

/** An estimate from the stored chat alone. Asking the model for its window could start a server, for a mere look. */
export function storedContext(entries: readonly ChatEntry[], window: number | undefined): ChatStatus['context'] {
  const { system, messages } = new Conversation(entries, () => {});
  if (system === undefined) return undefined;
  const tools = JSON.stringify(toolDefinitions(BUILT_IN_TOOLS, (window ?? Infinity) <= SMALL_WINDOW));
  return { tokens: tokensIn(system) + tokensIn(tools) + tokensInMessages(messages), window };
}
