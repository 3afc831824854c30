import { counted } from '../src/base/wording.ts';
import {
  FolderPlus,
  ListChecks,
  LogOut,
  Monitor,
  Moon,
  Plus,
  ScrollText,
  Settings,
  SquarePen,
  Sun,
  X,
} from 'lucide-preact';
import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { oneLine } from '../src/base/terminal-text.ts';
import { api, signOut } from './api.ts';
import { Badge, Failure, IconButton, Logo, Spinner, When } from './parts/basics.tsx';
import { Dialog } from './parts/dialog.tsx';
import { Field, Submit, submitted } from './parts/form.tsx';
import {
  type Overview,
  THEMES,
  attempt,
  briefPath,
  folderName,
  isMenuOpen,
  isOwner,
  openQuestions,
  theme,
} from './state/app-state.ts';
import { useAction, useResource } from './state/hooks.ts';
import { href, navigate, route } from './state/route.ts';

const CHATS_AT_ONCE = 12;
const THEME_ICONS = { system: Monitor, light: Sun, dark: Moon };

export function Sidebar({ overview: { user, workspaces, chats } }: { readonly overview: Overview }): VNode {
  const [page, id] = route.value;
  const [isOpeningFolder, setOpeningFolder] = useState(false);
  const [search, setSearch] = useState({ words: '' });
  const found = useResource(
    async () =>
      search.words
        ? (await api('GET /chats', { search: search.words })).map((chat) => chat.parent ?? chat.id)
        : undefined,
    [search],
  );
  const listed = chats.filter((chat) => !chat.parent && (found.value?.includes(chat.id) ?? true));
  const element = useRef<HTMLElement>(null);
  const isOpen = isMenuOpen.value;
  useEffect(() => {
    if (isOpen) element.current?.querySelector('button')?.focus();
  }, [isOpen]);
  const close = (): void => void (isMenuOpen.value = false);
  const current = (name: string): 'page' | undefined => (page === name ? 'page' : undefined);
  const inView = chats.find((chat) => chat.id === id)?.workspace;
  const nextTheme = THEMES[(THEMES.indexOf(theme.value) + 1) % THEMES.length] ?? 'system';
  return (
    <nav
      ref={element}
      class={`sidebar ${isOpen ? 'open' : ''}`}
      aria-label="Chats and pages"
      onClick={({ target }) => (target as Element).closest('a') && close()}
      onKeyDown={({ key }) => key === 'Escape' && close()}
    >
      <div class="brand">
        <Logo /> <span>Paddock</span>
        <span class="menu-button">
          <IconButton icon={X} label="Close the menu" onClick={close} />
        </span>
      </div>
      <a class="item" href={inView ? href('new', inView) : href()}>
        <SquarePen /> New chat
      </a>
      <a class="item" href={href('tasks')} aria-current={current('tasks')}>
        <ListChecks /> <span class="title">Tasks</span>
        {openQuestions.value > 0 && <Badge tone="warn">{counted(openQuestions.value, 'question')}</Badge>}
      </a>
      {isOwner.value && (
        <button type="button" class="item" onClick={() => setOpeningFolder(true)}>
          <FolderPlus /> Open a folder
        </button>
      )}
      <form
        role="search"
        aria-label="Chats"
        onSubmit={submitted((field) => setSearch({ words: field('words').trim() }))}
      >
        <input
          type="search"
          name="words"
          aria-label="Find a chat"
          placeholder="Find a chat by its words"
          onInput={({ currentTarget }) => currentTarget.value || setSearch({ words: '' })}
        />
      </form>
      <Failure error={found.error} />
      <div class="workspaces">
        {workspaces.map((path) => (
          <Group key={path} path={path} chats={listed.filter(({ workspace }) => workspace === path)} currentChat={id} />
        ))}
      </div>
      <a class="item" href={href('timeline')} aria-current={current('timeline')}>
        <ScrollText /> Timeline
      </a>
      {isOwner.value && (
        <a class="item" href={href('settings')} aria-current={current('settings')}>
          <Settings /> Settings
        </a>
      )}
      <div class="account">
        <span class="title">
          {user.name} <small>{user.role}</small>
        </span>
        <IconButton
          icon={THEME_ICONS[theme.value]}
          label={`Theme: ${theme.value}`}
          onClick={() => (theme.value = nextTheme)}
        />
        <IconButton icon={LogOut} label="Sign out" onClick={() => attempt(signOut())} />
      </div>
      {isOpeningFolder && <OpenFolder onClose={() => setOpeningFolder(false)} />}
    </nav>
  );
}

function Group({ path, chats, currentChat }: { path: string; chats: Overview['chats']; currentChat?: string }): VNode {
  const [limit, setLimit] = useState(CHATS_AT_ONCE);
  const name = oneLine(folderName(path));
  return (
    <div class="group">
      <div class="group-name">
        <span class="title" title={briefPath(path)}>
          {name}
        </span>
        <a class="icon-button" href={href('new', path)} aria-label={`New chat in ${name}`}>
          <Plus />
        </a>
      </div>
      {chats.length === 0 && <p class="none">No chats</p>}
      {chats.slice(0, limit).map(({ id, title, activity, updatedAt, isHidden }) => (
        <a key={id} class="item" href={href('chat', id)} aria-current={id === currentChat ? 'page' : undefined}>
          <span class="title">{oneLine(title) || 'New chat'}</span>
          {isHidden && <Badge>hidden</Badge>}
          {activity === 'asking' && <Badge tone="warn">asks</Badge>}
          {activity === 'working' && <Spinner />}
          {activity === 'idle' && <When time={updatedAt} />}
        </a>
      ))}
      {chats.length > limit && (
        <button type="button" class="item muted" onClick={() => setLimit(limit * 4)}>
          Show more
        </button>
      )}
    </div>
  );
}

function OpenFolder({ onClose }: { readonly onClose: () => void }): VNode {
  const action = useAction();
  async function open(workspace: string): Promise<void> {
    const { path } = await api('GET /workspace', { workspace });
    navigate('new', path);
    isMenuOpen.value = false;
    onClose();
  }
  return (
    <Dialog title="Open a folder" onClose={onClose}>
      <form class="stack" onSubmit={submitted((field) => action.run(() => open(field('path').trim())))}>
        <Field label="Path" hint="The agent may read and change everything in it.">
          <input name="path" required autofocus placeholder="~/code/project" autocomplete="off" spellcheck={false} />
        </Field>
        <Failure error={action.error} />
        <div class="actions">
          <Submit action={action}>Open</Submit>
        </div>
      </form>
    </Dialog>
  );
}
