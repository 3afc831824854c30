// What only Paddock has: what is confined, what was hidden from the model, and what undo would restore.
import { EyeOff, Flag, Gauge, type LucideIcon, Shield, ShieldOff, Undo2 } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import { oneLine } from '../../src/base/terminal-text.ts';
import { TIER_NAMES, formatDollars, formatTokens } from '../../src/frontends/views/describe.ts';
import type { Mode } from '../../src/protocol/choices.ts';
import type { RecordedTurn } from '../../src/undo/history-types.ts';
import { api } from '../api.ts';
import { Callout, Failure, Loaded, type Tone, type WithChildren } from '../parts/basics.tsx';
import { FileList } from '../parts/file-list.tsx';
import { type Workspace, attempt, briefPath, isOwner } from '../state/app-state.ts';
import { type Resource, useResource } from '../state/hooks.ts';
import type { LiveChat } from '../state/live-chat.ts';
import { href } from '../state/route.ts';
import { Sentence } from '../text/plain.tsx';
import { restoring } from './restore-dialog.tsx';

const MAX_LISTED = 6;

interface GuardsProps {
  readonly chat: LiveChat;
  readonly workspace: Resource<Workspace>;
  readonly turns: Resource<readonly RecordedTurn[]>;
}

export function Guards({ chat, workspace, turns }: GuardsProps): VNode {
  return (
    <div class="guards">
      <Loaded resource={workspace}>
        {(value) => (
          <>
            <Confinement workspace={value} mode={chat.status.value?.mode ?? value.mode} />
            {value.flags.length > 0 && <Flags workspace={value} onCleared={workspace.reload} />}
          </>
        )}
      </Loaded>
      <Hidden chat={chat} />
      <Section icon={Undo2} title="Undo would restore">
        <Loaded resource={turns}>{(all) => <NextUndo turn={all.find(({ undone }) => undone !== 'yes')} />}</Loaded>
      </Section>
      <Use chat={chat} />
    </div>
  );
}

function Section({
  icon: Icon,
  title,
  tone = 'plain',
  children,
}: WithChildren & { icon: LucideIcon; title: string; tone?: Tone }): VNode {
  return (
    <section>
      <h2 class={tone}>
        <Icon /> {title}
      </h2>
      {children}
    </section>
  );
}

function Facts({ facts }: { readonly facts: Readonly<Record<string, ComponentChildren>> }): VNode {
  const known = Object.entries(facts).filter(([, value]) => value);
  return <dl>{known.map(([name, value]) => [<dt>{name}</dt>, <dd>{value}</dd>])}</dl>;
}

function Confinement({ workspace, mode }: { readonly workspace: Workspace; readonly mode: Mode }): VNode {
  const { sandbox, grants, permits } = workspace;
  const isConfined = sandbox.tier === 'full' || sandbox.tier === 'basic';
  const hosts = [...grants.hosts, ...permits.filter(({ kind }) => kind === 'host').map(({ value }) => value)];
  const others = { plan: 'denied', edit: 'ask first', auto: 'ask first', bypass: 'open if public' }[mode];
  const facts = {
    Writes: mode === 'plan' ? 'none' : oneLine(['this workspace', ...grants.write.map(briefPath)].join(', ')),
    'Also reads': oneLine(grants.read.map(briefPath).join(', ')),
    Hosts: hosts.length > 0 ? oneLine(`${hosts.join(', ')}; others ${others}`) : others,
    'Held by': sandbox.mechanism,
  };
  const caveats = [sandbox.shortfall && `${sandbox.shortfall.cause}; ${sandbox.shortfall.remedy}`, ...sandbox.gaps];
  return (
    <Section
      icon={isConfined ? Shield : ShieldOff}
      title={TIER_NAMES[sandbox.tier]}
      tone={isConfined ? 'good' : 'warn'}
    >
      {isConfined && <Facts facts={facts} />}
      {sandbox.tier === 'off' && <p class="muted">Commands run with all your rights.</p>}
      {caveats.map(
        (caveat) =>
          caveat && (
            <Callout tone="warn">
              <Sentence text={caveat} />
            </Callout>
          ),
      )}
    </Section>
  );
}

function Flags({
  workspace: { path, flags },
  onCleared,
}: {
  readonly workspace: Workspace;
  readonly onCleared: () => void;
}): VNode {
  const clear = (): void =>
    attempt(api('POST /flags/clear', { workspace: path, hashes: flags.map(({ hash }) => hash) }).then(onCleared));
  return (
    <Section icon={Flag} title="Steering flags" tone="warn">
      <p class="muted">The model has read text aimed at it, so the gate is stricter.</p>
      <ul class="pairs">
        {flags.map(({ source, line, reason }) => (
          <li>
            <span class="path">{oneLine(`${source}:${line}`)}</span>
            <small>{reason}</small>
          </li>
        ))}
      </ul>
      {isOwner.value && (
        <button type="button" class="button small" onClick={clear}>
          Clear flags
        </button>
      )}
    </Section>
  );
}

function Hidden({ chat }: { readonly chat: LiveChat }): VNode {
  const items = chat.items.value;
  // Text that streams in holds nothing new.
  const steps = items.filter(
    (item) => item.type === 'prompt' || item.type === 'end' || (item.type === 'call' && item.code),
  ).length;
  const { value, error } = useResource(() => api('GET /chats/{chat}/secrets', { chat: chat.id }), [steps]);
  const { hidden = [], uses = [] } = value ?? {};
  return (
    <Section icon={EyeOff} title="Hidden from the model" tone={hidden.length > 0 ? 'secret' : 'plain'}>
      <Failure error={error} />
      {value && hidden.length === 0 && <p class="muted">No secret has come up.</p>}
      <ul class="pairs">
        {hidden.slice(0, MAX_LISTED).map(({ kind, source }) => (
          <li>
            <mark class="secret">{kind}</mark>
            <small>{oneLine(source.slice(0, 80))}</small>
          </li>
        ))}
        {hidden.length > MAX_LISTED && <li class="muted">and {hidden.length - MAX_LISTED} more</li>}
      </ul>
      {uses.map((use) => (
        <p class="muted">
          <Sentence text={`${use}.`} />
        </p>
      ))}
      <a href={href('chat', chat.id, 'sent')}>See what was sent</a>
    </Section>
  );
}

function NextUndo({ turn }: { readonly turn: RecordedTurn | undefined }): VNode {
  if (!turn) return <p class="muted">Nothing to undo in this chat.</p>;
  return (
    <>
      <FileList changes={turn.changes.filter(({ path }) => !turn.reverted.includes(path))} limit={MAX_LISTED} />
      <button type="button" class="button small" onClick={() => (restoring.value = { kind: 'undo', turn: turn.turn })}>
        Undo…
      </button>
    </>
  );
}

function Use({ chat }: { readonly chat: LiveChat }): VNode {
  const context = chat.status.value?.context;
  const spent = chat.spending.value;
  const ofWindow = context?.window === undefined ? 'tokens' : `of ${formatTokens(context.window)}`;
  const facts = {
    'In use': context && `${formatTokens(context.tokens)} ${ofWindow}`,
    Tokens: spent && `${formatTokens(spent.inputTokens)} in, ${formatTokens(spent.outputTokens)} out`,
    Cost: spent?.dollars === undefined ? undefined : formatDollars(spent.dollars),
  };
  return (
    <Section icon={Gauge} title="Context">
      {context?.window !== undefined && (
        <progress aria-label="Context in use" value={context.tokens} max={context.window} />
      )}
      <Facts facts={facts} />
      <button
        type="button"
        class="button small"
        onClick={() => attempt(api('POST /chats/{chat}/compact', { chat: chat.id }))}
      >
        Compact
      </button>
    </Section>
  );
}
