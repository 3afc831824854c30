import { ExternalLink, Square, SquareTerminal } from 'lucide-preact';
import type { VNode } from 'preact';
import { oneLine } from '../../src/base/terminal-text.ts';
import type { DevServer } from '../../src/protocol/chat.ts';
import { type OutputOf, api } from '../api.ts';
import { Badge, Empty, Loaded } from '../parts/basics.tsx';
import { Fold } from '../parts/fold.tsx';
import { attempt, isOwner } from '../state/app-state.ts';
import { useInterval, useResource } from '../state/hooks.ts';
import { Output } from './call.tsx';

const POLL_MS = 1000;

type Process = OutputOf<'GET /chats/{chat}/processes'>[number];

export function Processes({ chat, servers }: { readonly chat: string; readonly servers: readonly DevServer[] }): VNode {
  const processes = useResource(() => api('GET /chats/{chat}/processes', { chat }), [chat]);
  useInterval(processes.reload, POLL_MS);
  const stop = (id: string): void =>
    attempt(api('DELETE /chats/{chat}/processes/{id}', { chat, id }).then(processes.reload));
  if (processes.value?.length === 0 && servers.length === 0) {
    return (
      <Empty icon={SquareTerminal} title="Nothing in the background">
        Servers and watchers that the model starts appear here, with their output. They end with the cockpit.
      </Empty>
    );
  }
  return (
    <>
      {servers.map((server) => (
        <Server key={server.port} chat={chat} server={server} />
      ))}
      <Loaded resource={processes}>
        {(all) => all.toReversed().map((one) => <Card key={one.id} process={one} onStop={stop} />)}
      </Loaded>
    </>
  );
}

function Server({ chat, server: { port, url } }: { readonly chat: string; readonly server: DevServer }): VNode {
  // The page is the agent's work, so it gets no handle on this one.
  const open = (): void =>
    attempt(
      api('POST /chats/{chat}/servers', { chat, port }).then((opened) =>
        window.open(opened.url, '_blank', 'noreferrer'),
      ),
    );
  return (
    <p class="server">
      <span>
        Port {port}{' '}
        {url ? (
          <>
            answers at{' '}
            <a href={url} target="_blank" rel="noreferrer">
              {url}
            </a>
          </>
        ) : (
          'is inside the sandbox'
        )}
      </span>
      {!url && isOwner.value && (
        <button type="button" onClick={open} aria-label={`Open port ${port}`}>
          <ExternalLink /> Open
        </button>
      )}
    </p>
  );
}

function Card({ process, onStop }: { readonly process: Process; readonly onStop: (id: string) => void }): VNode {
  const { id, command, running, status, output } = process;
  const summary = (
    <>
      <span class="path title">{oneLine(command)}</span>
      <Badge tone={running ? 'good' : 'plain'}>{status}</Badge>
    </>
  );
  const stop = running && (
    <button type="button" class="quiet" onClick={() => onStop(id)}>
      <Square /> Stop
    </button>
  );
  return (
    <Fold class="card" summary={summary} actions={stop} prefersOpen>
      <Output text={output} fromEnd />
    </Fold>
  );
}
