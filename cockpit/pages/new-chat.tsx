import { EyeOff, FolderOpen, Shield, ShieldOff, Undo2 } from 'lucide-preact';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { TIER_NAMES } from '../../src/frontends/views/describe.ts';
import { api } from '../api.ts';
import { Composer } from '../chat/composer.tsx';
import { type Draft, returnToDraft, send } from '../chat/draft.ts';
import { Callout, Empty, Loaded, Logo, PageHeader, Scroller } from '../parts/basics.tsx';
import { ModelForm } from '../parts/model-form.tsx';
import { type Workspace, briefPath, folderName, isOwner, refreshOverview } from '../state/app-state.ts';
import { useResource } from '../state/hooks.ts';
import { navigate } from '../state/route.ts';
import { Sentence } from '../text/plain.tsx';

export function NewChat({ folder }: { readonly folder: string }): VNode {
  const workspace = useResource(() => api('GET /workspace', { workspace: folder }), [folder]);
  return (
    <>
      <PageHeader title="New chat" detail={briefPath(workspace.value?.path ?? folder)} />
      <Scroller>
        <div class="welcome stack">
          <Loaded resource={workspace}>
            {(value) =>
              value.needsSetup ? (
                <Setup onDone={workspace.reload} />
              ) : (
                <Start workspace={value} onModel={workspace.reload} />
              )
            }
          </Loaded>
        </div>
      </Scroller>
    </>
  );
}

export function NoWorkspace(): VNode {
  return (
    <>
      <PageHeader title="New chat" />
      <Empty icon={FolderOpen} title="No workspace yet">
        An owner can give you one, under Settings.
      </Empty>
    </>
  );
}

function Setup({ onDone }: { readonly onDone: () => void }): VNode {
  return (
    <>
      <Logo />
      <h2>Choose a model</h2>
      <p class="muted">
        {isOwner.value ? 'Servers that run on this machine are listed first.' : 'An owner has to do this first.'}
      </p>
      {isOwner.value && <ModelForm current={{}} onDone={onDone} />}
      {isOwner.value && (
        <small>
          To run a model with no server, start with <code>paddock models recommend</code>. To bring rules, hooks and MCP
          servers from Claude Code or Codex, run <code>paddock import</code>.
        </small>
      )}
    </>
  );
}

function Start({ workspace, onModel }: { readonly workspace: Workspace; readonly onModel: () => void }): VNode {
  const [mode, setMode] = useState(workspace.mode);
  const { tier } = workspace.sandbox;
  const isConfined = tier === 'full' || tier === 'basic';

  async function create(draft: Draft): Promise<string> {
    try {
      const { id } = await api('POST /chats', { workspace: workspace.path });
      // A chat whose mode nobody chose follows the default.
      if (mode !== workspace.mode) await api('PUT /chats/{chat}/mode', { chat: id, mode });
      return id;
    } catch (error) {
      returnToDraft('new', [draft]);
      throw error;
    }
  }

  async function start(draft: Draft): Promise<void> {
    const id = await create(draft);
    await refreshOverview();
    navigate('chat', id);
    await send(id, draft);
  }

  return (
    <>
      <Logo />
      <h2>What shall we do in {folderName(workspace.path)}?</h2>
      <Composer
        workspace={workspace.path}
        mode={mode}
        model={workspace.model}
        onSend={start}
        onMode={setMode}
        onModel={onModel}
      />
      {workspace.warnings.map((warning) => (
        <Callout tone="warn">
          <Sentence text={warning} />
        </Callout>
      ))}
      <ul class="promises">
        <li>
          <strong class={isConfined ? '' : 'warn'}>
            {isConfined ? <Shield /> : <ShieldOff />} {TIER_NAMES[tier]}
          </strong>
          {isConfined ? 'The kernel keeps commands to this workspace.' : 'Nothing confines commands here.'}
        </li>
        <li>
          <strong>
            <EyeOff /> Secrets hidden
          </strong>
          Keys that are recognised never reach the model.
        </li>
        <li>
          <strong>
            <Undo2 /> Undo
          </strong>
          Review each turn, and take back a file or all of it.
        </li>
      </ul>
    </>
  );
}
