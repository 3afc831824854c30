import { overview } from '../state/app-state.ts';
import { href } from '../state/route.ts';
import { PLACEHOLDER } from '../../src/protocol/secret-use.ts';
import { ChevronLeft, ChevronRight, Eye } from 'lucide-preact';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { oneLine } from '../../src/base/terminal-text.ts';
import { counted } from '../../src/base/wording.ts';
import { type OutputOf, api } from '../api.ts';
import { Badge, Empty, IconButton, Loaded, Problem } from '../parts/basics.tsx';
import { Fold } from '../parts/fold.tsx';
import { useResource } from '../state/hooks.ts';
import { Plain } from '../text/plain.tsx';

type Request = OutputOf<'GET /chats/{chat}/sent'>;

const MESSAGES_OPEN = 2;

/** What left this machine for the model, request by request. */
export function Sent({ chat, version }: { readonly chat: string; readonly version: string }): VNode {
  const [wanted, setWanted] = useState<number | undefined>(undefined);
  const request = useResource(() => api('GET /chats/{chat}/sent', { chat, step: wanted }), [chat, wanted, version]);
  if (request.value?.steps === 0) {
    return (
      <Empty icon={Eye} title="Nothing has been sent">
        Each request to the model appears here, with secrets hidden as they were for the model.
      </Empty>
    );
  }
  const subagents = overview.value?.chats.filter(({ parent }) => parent === chat) ?? [];
  return (
    <>
      <Loaded resource={request}>{(value) => <Parts request={value} onStep={setWanted} />}</Loaded>
      {subagents.map(({ id, title }) => (
        <a key={id} href={href('chat', id, 'sent')}>
          Requests of the subagent “{oneLine(title)}”
        </a>
      ))}
    </>
  );
}

function Parts({ request, onStep }: { readonly request: Request; readonly onStep: (step: number) => void }): VNode {
  const { step, steps, system, tools, messages, failures } = request;
  return (
    <>
      <div class="toolbar">
        <p class="muted">What the model received, after secrets were hidden.</p>
        <div class="stepper">
          <IconButton icon={ChevronLeft} label="Earlier request" onClick={() => onStep(Math.max(1, step - 1))} />
          <span role="status">{step > steps ? 'As it stands now' : `Request ${step} of ${steps}`}</span>
          <IconButton icon={ChevronRight} label="Later request" onClick={() => onStep(step + 1)} />
        </div>
      </div>
      {failures.map((failure) => (
        <Problem message={`this request left, and failed: ${failure}`} />
      ))}
      <div class="sent" key={step}>
        <Part role="system" text={system} />
        <Part role="tools" brief={tools.map(({ name }) => name).join(', ')} text={JSON.stringify(tools, null, 2)} />
        {messages.map((message, index) => (
          <Part role={message.role} text={wholeText(message)} isRecent={index >= messages.length - MESSAGES_OPEN} />
        ))}
      </div>
    </>
  );
}

function wholeText({ text, calls, images, reasoning }: Request['messages'][number]): string {
  const parts = [
    reasoning && `(reasoning) ${reasoning}`,
    text,
    ...calls.map(({ name, input }) => `${name} ${JSON.stringify(input)}`),
    images > 0 && `(${counted(images, 'image')}, sent as attached)`,
  ];
  return parts.filter(Boolean).join('\n\n');
}

interface PartProps {
  readonly role: string;
  readonly text: string;
  readonly brief?: string;
  readonly isRecent?: boolean;
}

function Part({ role, text, brief = text, isRecent }: PartProps): VNode {
  const hidden = new Set(text.match(PLACEHOLDER)).size;
  const summary = (
    <>
      <span class="role">{role}</span>
      <span class="title muted">{oneLine(brief.slice(0, 200).replace(/\s+/g, ' '))}</span>
      {hidden > 0 && <Badge tone="secret">{hidden} hidden</Badge>}
    </>
  );
  return (
    <Fold class="card" summary={summary} prefersOpen={isRecent}>
      <pre>
        <Plain text={text} />
      </pre>
    </Fold>
  );
}
