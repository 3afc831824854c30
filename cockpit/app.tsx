import { TaskPage } from './tasks/task-page.tsx';
import { TaskList } from './tasks/task-list.tsx';
import { Check, MessageSquareOff, X } from 'lucide-preact';
import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { ChatPage } from './chat/chat-page.tsx';
import { NewChat, NoWorkspace } from './pages/new-chat.tsx';
import { Settings } from './pages/settings.tsx';
import { Timeline } from './pages/timeline.tsx';
import { Callout, Empty, Failure, IconButton, Loading, PageHeader } from './parts/basics.tsx';
import { Sidebar } from './sidebar.tsx';
import { type Overview, isMenuOpen, isOffline, isOwner, overview, refreshOverview, toast } from './state/app-state.ts';
import { useInterval } from './state/hooks.ts';
import { route } from './state/route.ts';
import { Sentence } from './text/plain.tsx';

const OVERVIEW_MS = 3000;

export function App(): VNode {
  useEffect(() => {
    void refreshOverview();
    return () => void (overview.value = undefined);
  }, []);
  useInterval(() => void refreshOverview(), OVERVIEW_MS);
  const known = overview.value;
  return (
    <div class="app">
      {known && <Sidebar overview={known} />}
      {isMenuOpen.value && <div class="scrim" onClick={() => (isMenuOpen.value = false)} />}
      <main inert={isMenuOpen.value}>
        {isOffline.value && (
          <p class="offline" role="alert">
            The cockpit does not answer. Is <code>paddock web</code> still running?
          </p>
        )}
        {known ? <Page overview={known} /> : <Loading />}
        <Toast />
      </main>
    </div>
  );
}

function Page({ overview: { chats, workspaces } }: { readonly overview: Overview }): VNode {
  const [page, subject, view, turn] = route.value;
  if (page === 'tasks') {
    return subject ? <TaskPage key={subject} id={subject} view={view} /> : <TaskList workspaces={workspaces} />;
  }
  if (page === 'timeline') return <Timeline chats={chats} />;
  if (page === 'settings' && isOwner.value) return <Settings section={subject} workspaces={workspaces} />;
  if (page === 'chat') {
    const summary = chats.find(({ id }) => id === subject);
    return summary ? <ChatPage key={summary.id} summary={summary} view={view} turn={turn} /> : <NoChat />;
  }
  const folder = (page === 'new' && subject) || workspaces[0];
  return folder === undefined ? <NoWorkspace /> : <NewChat key={folder} folder={folder} />;
}

function NoChat(): VNode {
  return (
    <>
      <PageHeader title="Not found" />
      <Empty icon={MessageSquareOff} title="There is no such chat">
        It may have been deleted.
      </Empty>
    </>
  );
}

function Toast(): VNode {
  const shown = toast.value;
  return (
    <div class="toast" role="status">
      {shown && 'error' in shown && <Failure error={shown.error} />}
      {shown && 'text' in shown && (
        <Callout tone="good" icon={Check}>
          <Sentence text={shown.text} />
        </Callout>
      )}
      {shown && <IconButton icon={X} label="Dismiss" onClick={() => (toast.value = undefined)} />}
    </div>
  );
}
