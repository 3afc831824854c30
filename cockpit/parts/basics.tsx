import { CircleAlert, LoaderCircle, type LucideIcon, Menu } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { ApiError } from '../api.ts';
import { isMenuOpen, openQuestions, overview } from '../state/app-state.ts';
import type { Resource } from '../state/hooks.ts';
import { Sentence } from '../text/plain.tsx';

export interface WithChildren {
  readonly children?: ComponentChildren;
}

export type Tone = 'good' | 'warn' | 'bad' | 'secret' | 'plain';

export function Logo(): VNode {
  return <span class="logo" />;
}

export function Spinner(): VNode {
  return <LoaderCircle class="spinner" />;
}

export function Badge({ tone = 'plain', children }: WithChildren & { readonly tone?: Tone }): VNode {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function IconButton({
  icon: Icon,
  label,
  onClick,
}: {
  icon: LucideIcon;
  label: string;
  onClick: () => void;
}): VNode {
  return (
    <button type="button" class="icon-button" aria-label={label} title={label} onClick={onClick}>
      <Icon />
    </button>
  );
}

export function Callout({
  tone,
  icon: Icon = CircleAlert,
  children,
}: WithChildren & { tone: Tone; icon?: LucideIcon }): VNode {
  return (
    <div class={`callout ${tone}`}>
      <Icon />
      <div>{children}</div>
    </div>
  );
}

export function Failure({ error }: { readonly error: unknown }): VNode | null {
  if (!(error instanceof Error)) return null;
  return (
    <div role="alert">
      <Problem message={error.message} hint={error instanceof ApiError ? error.hint : undefined} />
    </div>
  );
}

export function Problem({ message, hint }: { readonly message: string; readonly hint?: string }): VNode {
  return (
    <Callout tone="bad">
      <p>
        <Sentence text={message} />
      </p>
      {hint && (
        <p class="hint">
          <Sentence text={hint} />
        </p>
      )}
    </Callout>
  );
}

export function Loaded<T>({
  resource,
  children,
}: {
  resource: Resource<T>;
  children: (value: T) => ComponentChildren;
}): VNode {
  if (resource.value !== undefined) return <>{children(resource.value)}</>;
  return resource.error ? <Failure error={resource.error} /> : <Loading />;
}

export function Loading(): VNode {
  return (
    <div class="loading" role="status" aria-label="Loading">
      <Spinner />
    </div>
  );
}

export function Empty({ icon: Icon, title, children }: WithChildren & { icon: LucideIcon; title: string }): VNode {
  return (
    <div class="empty">
      <Icon />
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

export function PageHeader({ title, detail, children }: WithChildren & { title: string; detail?: string }): VNode {
  const isAsking = overview.value?.chats.some(({ activity }) => activity === 'asking');
  const marks = `${openQuestions.value > 0 ? `(${openQuestions.value}) ` : ''}${isAsking ? '● ' : ''}`;
  useEffect(() => void (document.title = `${marks}${title} · Paddock`), [title, marks]);
  return (
    <header class="page-header">
      <span class="menu-button">
        <IconButton icon={Menu} label="Menu" onClick={() => (isMenuOpen.value = true)} />
      </span>
      <h1>{title}</h1>
      <span class="detail">{detail}</span>
      {children}
    </header>
  );
}

/** The scrolling part of a page. */
export function Scroller({ children }: WithChildren): VNode {
  return (
    <div class="scroller" tabIndex={0}>
      <div class="column stack">{children}</div>
    </div>
  );
}

export interface Tab {
  readonly label: string;
  readonly href: string;
  readonly isCurrent: boolean;
  readonly count?: number;
  readonly class?: string;
}

export function Tabs({ label, tabs }: { readonly label: string; readonly tabs: readonly Tab[] }): VNode {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map((tab) => (
        <a href={tab.href} class={tab.class} aria-current={tab.isCurrent ? 'page' : undefined}>
          {tab.label}
          {tab.count ? <span class="count">{tab.count}</span> : null}
        </a>
      ))}
    </nav>
  );
}

/** The time for today, or else the day. `exact` always has the time, to the second. */
export function When({ time, exact }: { readonly time: string; readonly exact?: boolean }): VNode {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  const day = !isToday && date.toLocaleDateString(undefined, { month: 'short', day: 'numeric' });
  const clock = (isToday || exact) && date.toLocaleTimeString(undefined, { timeStyle: exact ? 'medium' : 'short' });
  return <time dateTime={time}>{[day, clock].filter(Boolean).join(', ')}</time>;
}

export function Panel({
  title,
  about,
  children,
}: WithChildren & { readonly title: string; readonly about: string }): VNode {
  return (
    <section class="panel stack">
      <header>
        <h2>{title}</h2>
        <p class="muted">{about}</p>
      </header>
      {children}
    </section>
  );
}
