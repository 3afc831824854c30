import { EyeOff, FileDiff, Flag, History, Image, Info, type LucideIcon, Shield, Undo2 } from 'lucide-preact';
import type { VNode } from 'preact';
import { counted } from '../../src/base/wording.ts';
import { formatDollars, formatDuration, formatTokens } from '../../src/frontends/views/describe.ts';
import type { NoticeKind } from '../../src/protocol/events.ts';
import type { EndItem, NoticeItem, PromptItem } from '../../src/protocol/transcript.ts';
import { Callout, IconButton, Problem, type Tone } from '../parts/basics.tsx';
import { href } from '../state/route.ts';
import { Plain, Sentence } from '../text/plain.tsx';
import { restoring } from './restore-dialog.tsx';

const NOTICES: Partial<Record<NoticeKind, readonly [Tone, LucideIcon]>> = {
  steering: ['warn', Flag],
  secret: ['secret', EyeOff],
  sandbox: ['warn', Shield],
  checkpoint: ['warn', Undo2],
};

export function Prompt({ prompt, canRewind }: { readonly prompt: PromptItem; readonly canRewind: boolean }): VNode {
  const { text, images, isCommand } = prompt;
  return (
    <div class="prompt">
      {canRewind && !prompt.isMidTurn && (
        <IconButton
          icon={History}
          label="Rewind to before this message"
          onClick={() => (restoring.value = { kind: 'rewind', prompt })}
        />
      )}
      <div class="bubble">
        {isCommand ? (
          <code>
            <Plain text={`!${text}`} />
          </code>
        ) : (
          <Plain text={text} />
        )}
        {images > 0 && (
          <span class="attached">
            <Image /> {counted(images, 'image')}
          </span>
        )}
      </div>
    </div>
  );
}

export function Notice({ notice: { kind, message } }: { readonly notice: NoticeItem }): VNode {
  const [tone, icon] = NOTICES[kind] ?? ['plain', Info];
  return (
    <Callout tone={tone} icon={icon}>
      <Sentence text={kind === 'steering' ? `Text aimed at the model, in ${message}` : message} />
    </Callout>
  );
}

export function TurnEnd({ end, chat }: { readonly end: EndItem; readonly chat?: string }): VNode {
  const { reason, error, changes, refused, usage, dollars, milliseconds, turn } = end;
  const tokens = usage.inputTokens + usage.outputTokens;
  const facts = [
    reason === 'interrupted' && 'Stopped',
    formatDuration(milliseconds),
    refused && `${refused.length} refused`,
    tokens > 0 && `${formatTokens(tokens)} tokens`,
    tokens > 0 && dollars !== undefined && formatDollars(dollars),
  ];
  return (
    <>
      {error && <Problem message={error.message} hint={error.hint} />}
      <div class="turn-end">
        {chat && changes.length > 0 && (
          <a class="button small" href={href('chat', chat, 'changes', turn)}>
            <FileDiff /> Review {counted(changes.length, 'change')}
          </a>
        )}
        <span>{facts.filter(Boolean).join(' · ')}</span>
      </div>
    </>
  );
}
