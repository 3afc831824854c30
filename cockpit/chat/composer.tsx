import { Commands, useCommands } from './commands.tsx';
import { ArrowUp, ChevronDown, Image, Paperclip, Square, X } from 'lucide-preact';
import type { TargetedClipboardEvent, TargetedKeyboardEvent, VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { MODE_MEANINGS } from '../../src/frontends/views/describe.ts';
import { MODES, type Mode } from '../../src/protocol/choices.ts';
import type { ModelChoice } from '../../src/protocol/model-choice.ts';
import { IconButton } from '../parts/basics.tsx';
import { Dialog } from '../parts/dialog.tsx';
import { submitted } from '../parts/form.tsx';
import { ModelForm } from '../parts/model-form.tsx';
import { attempt, isOwner } from '../state/app-state.ts';
import { type Draft, EMPTY_DRAFT, IMAGE_TYPES, attach, draftOf } from './draft.ts';

// A phone's keyboard would cover the chat, and has no Shift+Enter.
const hasKeyboard = !matchMedia('(pointer: coarse)').matches;

export function focusComposer(): void {
  if (hasKeyboard) document.querySelector<HTMLElement>('.composer textarea')?.focus();
}

export function isSendKey({ key, shiftKey, isComposing }: KeyboardEvent): boolean {
  return key === 'Enter' && !shiftKey && !isComposing && hasKeyboard;
}

interface ComposerProps {
  readonly workspace: string;
  /** Absent before the chat exists. */
  readonly chat?: string;
  readonly mode: Mode;
  readonly model: Partial<ModelChoice>;
  readonly onSend: (draft: Draft, when?: 'turn') => Promise<void>;
  readonly onMode: (mode: Mode) => void;
  readonly onModel?: () => void;
  /** Given while a turn runs. */
  readonly onStop?: () => void;
}

export function Composer(props: ComposerProps): VNode {
  const { chat, workspace, mode, model, onSend, onMode, onModel, onStop } = props;
  const draft = draftOf(chat ?? 'new');
  const { text, images } = draft.value;

  const picker = useRef<HTMLInputElement>(null);
  const [isChoosingModel, setChoosingModel] = useState(false);
  const commands = useCommands(workspace, text, chat !== undefined);
  const complete = (name: string): void => {
    draft.value = { ...draft.peek(), text: `/${name} ` };
    focusComposer();
  };
  useEffect(focusComposer, [chat]);

  function submit(when?: 'turn'): void {
    const typed = draft.peek();
    if (typed.text.trim() === '') return;
    draft.value = EMPTY_DRAFT;
    attempt(onSend(typed, when));
  }

  function onKeyDown(event: TargetedKeyboardEvent<HTMLElement>): void {
    if (event.isComposing) return;
    if (event.key === 'Escape') onStop?.();
    if (event.key === 'Tab' && !event.shiftKey && commands.length === 1) {
      event.preventDefault();
      complete(commands[0]?.name ?? '');
    }
    if (!isSendKey(event)) return;
    event.preventDefault();
    submit(event.altKey ? 'turn' : undefined);
  }

  function onPaste({ clipboardData }: TargetedClipboardEvent<HTMLElement>): void {
    if (!clipboardData?.types.includes('text/plain')) attempt(attach(draft, [...(clipboardData?.files ?? [])]));
  }

  function closeModelDialog(): void {
    setChoosingModel(false);
    onModel?.();
  }

  return (
    <>
      <form class={`composer ${text.startsWith('!') ? 'command' : ''}`} onSubmit={submitted(() => submit())}>
        {images.map((image) => (
          <span class="attachment">
            <Image /> {image.name}
            <IconButton
              icon={X}
              label={`Remove ${image.name}`}
              onClick={() => (draft.value = { text, images: images.filter((other) => other !== image) })}
            />
          </span>
        ))}
        <textarea
          aria-label="Message"
          placeholder={
            onStop
              ? 'Enter: the model reads it at its next step. Alt+Enter: after this turn'
              : 'Describe a task. ! runs a command, / lists commands and skills'
          }
          rows={2}
          value={text}
          onInput={({ currentTarget }) => (draft.value = { ...draft.peek(), text: currentTarget.value })}
          onKeyDown={onKeyDown}
          onPaste={onPaste}
        />
        <Commands commands={commands} onChoose={complete} />
        <div class="composer-bar">
          <IconButton icon={Paperclip} label="Attach an image" onClick={() => picker.current?.click()} />
          <input
            ref={picker}
            type="file"
            hidden
            multiple
            accept={IMAGE_TYPES.join(',')}
            onChange={({ currentTarget }) =>
              attempt(attach(draft, [...(currentTarget.files ?? [])]).finally(() => (currentTarget.value = '')))
            }
          />
          <ModeSelect mode={mode} onMode={onMode} />
          <button
            type="button"
            class="quiet model"
            title="Switch the model"
            disabled={!isOwner.value}
            onClick={() => setChoosingModel(true)}
          >
            <span>{model.model ?? model.provider ?? 'Choose a model'}</span>
            {isOwner.value && <ChevronDown />}
          </button>
          {onStop && (
            <button type="button" class="round stop" aria-label="Stop" title="Stop (Esc)" onClick={onStop}>
              <Square />
            </button>
          )}
          <button type="submit" class="round" aria-label={onStop ? 'Queue' : 'Send'} disabled={text.trim() === ''}>
            <ArrowUp />
          </button>
        </div>
      </form>
      {isChoosingModel && (
        <Dialog title={chat ? 'Switch the model' : 'Choose the default model'} onClose={closeModelDialog}>
          <ModelForm current={model} chat={chat} onDone={closeModelDialog} />
        </Dialog>
      )}
    </>
  );
}

function ModeSelect({ mode, onMode }: Pick<ComposerProps, 'mode' | 'onMode'>): VNode {
  const modes = MODES.filter((name) => isOwner.value || name !== 'bypass');
  return (
    <span class={`quiet select ${mode}`} title={MODE_MEANINGS[mode]}>
      <span aria-hidden="true">{mode}</span>
      <ChevronDown />
      <select aria-label="Mode" value={mode} onChange={({ currentTarget }) => onMode(currentTarget.value as Mode)}>
        {modes.map((name) => (
          <option value={name}>
            {name}: {MODE_MEANINGS[name]}
          </option>
        ))}
      </select>
    </span>
  );
}
