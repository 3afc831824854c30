import { useResource } from '../state/hooks.ts';
import { oneLine } from '../../src/base/terminal-text.ts';
import { api } from '../api.ts';
import type { CommandListing } from '../../src/protocol/chat.ts';
import type { VNode } from 'preact';

const MAX_OFFERED = 8;
const OF_A_CHAT = [
  { name: 'compact', description: 'Summarise the chat, to free the context' },
  { name: 'fork', description: 'Go on in a copy of this chat' },
  { name: 'allow', description: 'Grant this chat a PATH, write PATH, or a HOST' },
];

/** Those that the text may be the start of. */
export function useCommands(workspace: string, text: string, isInChat: boolean): CommandListing[] {
  const isWanted = /^\/\S*$/.test(text);
  const { value = [] } = useResource(
    async () => (isWanted ? api('GET /commands', { workspace }) : []),
    [workspace, isWanted],
  );
  return isWanted
    ? [...value, ...(isInChat ? OF_A_CHAT : [])]
        .filter(({ name }) => name.startsWith(text.slice(1)))
        .slice(0, MAX_OFFERED)
    : [];
}

export function Commands({
  commands,
  onChoose,
}: {
  commands: readonly CommandListing[];
  onChoose: (name: string) => void;
}): VNode | null {
  if (commands.length === 0) return null;
  return (
    <ul class="commands" aria-label="Commands">
      {commands.map(({ name, description }) => (
        <li key={name}>
          <button type="button" onClick={() => onChoose(name)}>
            <code>/{name}</code> <span class="title muted">{oneLine(description)}</span>
          </button>
        </li>
      ))}
    </ul>
  );
}
