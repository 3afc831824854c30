import { Review } from '../parts/review.tsx';
import { Clock, LockOpen, Trash2, X } from 'lucide-preact';
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { oneLine } from '../../src/base/terminal-text.ts';
import { counted } from '../../src/base/wording.ts';
import type { ChatStatus } from '../../src/protocol/chat.ts';
import { api } from '../api.ts';
import { Failure, IconButton, Loaded, Loading, PageHeader, Scroller, Tabs } from '../parts/basics.tsx';
import { Dialog } from '../parts/dialog.tsx';
import { type Overview, attempt, briefPath, isOwner, refreshOverview, toast } from '../state/app-state.ts';
import { useAction, useResource } from '../state/hooks.ts';
import { useLiveChat } from '../state/live-chat.ts';
import { href, navigate } from '../state/route.ts';
import { Approval } from './approval.tsx';
import { Changes } from './changes.tsx';
import { Composer } from './composer.tsx';
import { Conversation } from './conversation.tsx';
import { returnToDraft, send } from './draft.ts';
import { Guards } from './guards.tsx';
import { Processes } from './processes.tsx';
import { RestoreDialog, restoring } from './restore-dialog.tsx';
import { Sent } from './sent.tsx';

const VIEWS = {
  '': 'Chat',
  changes: 'Changes',
  review: 'Review',
  processes: 'Processes',
  sent: 'Sent',
  guards: 'Guards',
};

interface ChatPageProps {
  readonly summary: Overview['chats'][number];
  readonly view?: string;
  readonly turn?: string;
}

export function ChatPage({ summary, view = '', turn }: ChatPageProps): VNode {
  const { id } = summary;
  const chat = useLiveChat(id);
  const status = chat.status.value;
  const revision = status?.revision ?? 0;
  // A running turn changes what the views show, call by call.
  const version = `${revision} ${chat.items.value.filter((item) => item.type === 'call' && item.code).length}`;
  const turns = useResource(
    () => api('GET /chats/{chat}/turns', { chat: id }),
    [view === 'changes' ? version : revision],
  );
  const workspace = useResource(
    () => api('GET /workspace', { workspace: summary.workspace }),
    [revision, status?.question?.id],
  );
  useEffect(() => () => void (restoring.value = undefined), []);
  const counts: Record<string, number | undefined> = { changes: turns.value?.length, processes: status?.processes };
  const tabs = Object.entries(VIEWS).map(([name, label]) => ({
    label,
    href: href('chat', id, name),
    isCurrent: name === view,
    count: counts[name],
    class: name === 'guards' ? 'without-rail' : undefined,
  }));
  const guards = <Guards chat={chat} workspace={workspace} turns={turns} />;
  const views: Record<string, VNode> = {
    changes: <Loaded resource={turns}>{(all) => <Changes turns={all} chosen={turn} version={version} />}</Loaded>,
    processes: <Processes chat={id} servers={status?.servers ?? []} />,
    sent: <Sent chat={id} version={`${version} ${status?.activity}`} />,
    guards,
  };
  const isConversation = !Object.hasOwn(views, view) && view !== 'review';

  return (
    <>
      <PageHeader title={oneLine(summary.title) || 'New chat'} detail={briefPath(summary.workspace)}>
        <ChatActions
          chat={id}
          canRelease={status?.held === true && status.activity === 'idle' && status.processes === 0}
        />
      </PageHeader>
      <div class="split">
        <div class="pane">
          <Tabs label="Views of this chat" tabs={tabs} />
          <Failure error={chat.error.value} />
          {!status && !chat.error.value && <Loading />}
          {status && isConversation && (
            <Conversation
              chat={id}
              items={chat.items.value}
              activity={status.activity}
              preparing={chat.preparing.value}
            />
          )}
          {status && view === 'review' && <ChatReview chat={id} revision={revision} />}
          {status && Object.hasOwn(views, view) && <Scroller key={view}>{views[view]}</Scroller>}
          {status && <Dock chat={id} workspace={summary.workspace} status={status} hasComposer={isConversation} />}
        </div>
        {view !== 'guards' && view !== 'review' && (
          <aside class="rail" aria-label="Guards">
            {guards}
          </aside>
        )}
      </div>
      {restoring.value && <RestoreDialog chat={id} wish={restoring.value} />}
    </>
  );
}

function ChatReview({ chat, revision }: { readonly chat: string; readonly revision: number }): VNode {
  const diff = useResource(() => api('GET /chats/{chat}/diff', { chat }), [revision]);
  const receipt = useResource(() => api('GET /chats/{chat}/receipt', { chat }), [revision]);
  return (
    <Review diff={diff} receipt={receipt} send={(text, id) => api('POST /chats/{chat}/messages', { chat, text, id })} />
  );
}

/** A question shows under every view, since the turn waits for it. */
function Dock({
  chat,
  workspace,
  status,
  hasComposer,
}: {
  chat: string;
  workspace: string;
  status: ChatStatus;
  hasComposer: boolean;
}): VNode | null {
  const { question, queue, mode, model, activity } = status;
  const stop = (): void =>
    attempt(api('POST /chats/{chat}/stop', { chat }).then(({ messages }) => returnToDraft(chat, messages)));
  const takeBack = (id: string): void =>
    attempt(api('DELETE /chats/{chat}/queue/{id}', { chat, id }).then(({ messages }) => returnToDraft(chat, messages)));
  if (!question && !hasComposer) return null;
  return (
    <div class="column dock">
      {queue.map(({ id, text, images, when }) => (
        <div class="queued" key={id}>
          <Clock /> <span class="title">{oneLine(text.slice(0, 200))}</span>
          <span class="muted">
            {[images > 0 && counted(images, 'image'), activity === 'idle' ? 'not sent' : `next ${when}`]
              .filter(Boolean)
              .join(' · ')}
          </span>
          <IconButton icon={X} label="Take back this message" onClick={() => takeBack(id)} />
        </div>
      ))}
      {activity === 'idle' && queue.length > 0 && (
        <button type="button" class="button small" onClick={() => attempt(api('POST /chats/{chat}/queue', { chat }))}>
          Send what waits
        </button>
      )}
      {question && <Approval key={question.id} chat={chat} question={question} />}
      {hasComposer && (
        <Composer
          chat={chat}
          workspace={workspace}
          mode={mode}
          model={model}
          onSend={(draft, when) => send(chat, draft, when)}
          onMode={(chosen) => attempt(api('PUT /chats/{chat}/mode', { chat, mode: chosen }))}
          onStop={activity === 'idle' ? undefined : stop}
        />
      )}
    </div>
  );
}

function ChatActions({ chat, canRelease }: { readonly chat: string; readonly canRelease: boolean }): VNode {
  const [isDeleting, setDeleting] = useState(false);
  const deletion = useAction();

  async function release(): Promise<void> {
    await api('POST /chats/{chat}/release', { chat });
    toast.value = { text: `Go on in a terminal with \`paddock chat --resume ${chat}\`` };
  }

  async function remove(): Promise<void> {
    await api('DELETE /chats/{chat}', { chat });
    navigate();
    await refreshOverview();
  }

  return (
    <>
      {canRelease && <IconButton icon={LockOpen} label="Hand over to a terminal" onClick={() => attempt(release())} />}
      <IconButton icon={Trash2} label="Delete this chat" onClick={() => setDeleting(true)} />
      {isDeleting && (
        <Dialog title="Delete this chat?" onClose={() => setDeleting(false)}>
          <p>
            {isOwner.value
              ? 'Its key is destroyed, so its messages and its part of the timeline can never be read again, and its turns can no longer be undone.'
              : 'It goes from your view. An owner can still read it, and only an owner can erase it.'}{' '}
            Your files stay as they are.
          </p>
          <Failure error={deletion.error} />
          <div class="actions">
            <button type="button" class="button" onClick={() => setDeleting(false)}>
              Cancel
            </button>
            <button type="button" class="button danger" onClick={() => deletion.run(remove)}>
              Delete
            </button>
          </div>
        </Dialog>
      )}
    </>
  );
}
