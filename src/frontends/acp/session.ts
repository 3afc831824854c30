import { localActor } from '../../runtime/history.ts';
import { transcriptOf } from '../../runtime/chat/replay.ts';
import { attachmentsIn, mentionOf } from '../../runtime/mentions.ts';
import { askEditor } from './questions.ts';
import { Updates } from './updates.ts';
import type { Attachment, TurnLimits } from '../../protocol/chat.ts';
import type { Settings } from '../../config/settings.ts';
import { PaddockError, UsageError } from '../../base/errors.ts';
import { MODE_MEANINGS } from '../views/describe.ts';
import { MODES } from '../../protocol/choices.ts';
import { LiveChat } from '../../runtime/chat/live-chat.ts';
import { Checkout } from '../../runtime/checkout.ts';
import type { ChatEvent } from '../../protocol/transcript.ts';
import { fileURLToPath } from 'node:url';
import * as acp from '@agentclientprotocol/sdk';

const STOP_REASONS = {
  done: 'end_turn',
  stalled: 'end_turn',
  limit: 'max_turn_requests',
  interrupted: 'cancelled',
} as const;

export interface SessionParts {
  readonly checkout: Checkout;
  /** Absent for a new chat. */
  readonly id?: string;
  readonly client: acp.AgentContext;
  readonly limits: TurnLimits;
  readonly hasForms: boolean;
  /** The editor's own. They are confined like any other. */
  readonly servers: Settings['mcpServers'];
}

/** One chat, as an editor drives and sees it. */
export class EditorSession {
  readonly id: string;
  readonly #parts: SessionParts;
  readonly #chat: LiveChat;
  readonly #updates: Updates;
  #stopper: AbortController | undefined;
  #sending: Promise<unknown> = Promise.resolve();

  constructor(parts: SessionParts) {
    const { checkout, client, servers, hasForms } = parts;
    const created = parts.id === undefined ? checkout.store.chats.create({ workspace: checkout.workspace }) : undefined;
    created?.release();
    this.#parts = parts;
    this.#updates = new Updates(checkout.workspace);
    this.#chat = checkout.chat(created?.id ?? parts.id, {
      isAttended: true,
      mode: checkout.settings.flags.mode,
      restrict: (settings) => ({ ...settings, mcpServers: { ...servers, ...settings.mcpServers } }),
      ask: (question, signal) =>
        this.#sending.then(() =>
          askEditor(question, { client, hasForms, signal, sessionId: this.id, workspace: checkout.workspace }),
        ),
    });
    this.id = this.#chat.id ?? '';
    this.#chat.subscribe({
      onFrame: (frame) => {
        // The editor shows the prompt itself.
        if (frame.type !== 'snapshot' && frame.type !== 'status' && frame.type !== 'prompt') this.#show(frame);
      },
    });
  }

  get modes(): acp.SessionModeState {
    return {
      currentModeId: this.#chat.settings.mode,
      availableModes: MODES.map((id) => ({ id, name: id, description: MODE_MEANINGS[id] })),
    };
  }

  setMode(name: string): void {
    const mode = MODES.find((each) => each === name);
    if (!mode) throw new UsageError(`there is no mode ${name}`, `choose ${MODES.join(', ')}`);
    this.#chat.setMode(mode);
  }

  async offerCommands(): Promise<void> {
    const commands = await this.#parts.checkout.commands().catch(() => []);
    this.#send({
      sessionUpdate: 'available_commands_update',
      availableCommands: commands.map((command) => ({ ...command, input: { hint: 'more words' } })),
    });
  }

  async replay(): Promise<void> {
    for (const item of transcriptOf(this.#parts.checkout.store.chats.entries(this.id)).items) {
      this.#updates.ofItem(item).forEach((update) => this.#send(update));
    }
    await this.#sending;
  }

  async prompt(blocks: readonly acp.ContentBlock[]): Promise<acp.PromptResponse> {
    const text = blocks.map(wordsOf).filter(Boolean).join(' ');
    const images = blocks.flatMap((block) =>
      block.type === 'image' ? { mediaType: block.mimeType, base64: block.data } : [],
    );
    if (text.trim() === '' && images.length === 0) throw new UsageError('the message is empty', 'say what to do');
    const stopper = new AbortController();
    const input = {
      text: text || 'See the image.',
      images,
      attachments: blocks.flatMap((block) => this.#attachmentsOf(block)),
      actor: localActor('acp'),
      limits: this.#parts.limits,
    };
    const running = this.#chat.runTurn(input, stopper.signal);
    this.#stopper = stopper;
    const { reason, error } = await running.finally(() => this.#sending);
    if (reason !== 'error') return { stopReason: STOP_REASONS[reason] };
    if (error?.code === 'model_refused') return { stopReason: 'refusal' };
    throw new PaddockError(error?.code ?? 'failed', error?.message ?? 'the turn failed', { hint: error?.hint });
  }

  cancel(): void {
    this.#stopper?.abort();
  }

  async close(): Promise<void> {
    const { chats } = this.#parts.checkout.store;
    await this.#chat.close();
    // An editor opens a session before anybody has typed.
    const isUnused = this.#parts.id === undefined && chats.get(this.id)?.title === '' && !chats.get(this.id)?.lastTurn;
    if (isUnused) chats.delete(this.id);
  }

  /** Attached content is somebody else's text, so a mention in it names nothing. */
  #attachmentsOf(block: acp.ContentBlock): Attachment[] {
    const uri = resourceOf(block)?.uri;
    if (uri !== undefined && !uri.startsWith('file:')) return [];
    const [, first, last = first] = /#L(\d+)(?:[:-]L?(\d+))?$/.exec(uri ?? '') ?? [];
    const lines = first ? { offset: Number(first), limit: Math.max(1, Number(last) - Number(first) + 1) } : undefined;
    return attachmentsIn(wordsOf(block), this.#chat.settings.scope, 'owner').map((attachment) => ({
      ...attachment,
      lines,
    }));
  }

  #show(event: ChatEvent): void {
    for (const update of this.#updates.ofEvent(event)) this.#send(update);
  }

  #send(update: acp.SessionUpdate): void {
    // When the editor has gone, the connection's end stops the work.
    this.#sending = this.#parts.client
      .notify(acp.methods.client.session.update, { sessionId: this.id, update })
      .catch(() => {});
  }
}

function resourceOf(block: acp.ContentBlock): { readonly uri: string; readonly text?: string } | undefined {
  return block.type === 'resource' ? block.resource : block.type === 'resource_link' ? block : undefined;
}

/** A file that the editor attaches is only named, so that it is read through the gate like any other. */
function wordsOf(block: acp.ContentBlock): string {
  if (block.type === 'text') return block.text;
  const resource = resourceOf(block);
  if (!resource) return '';
  if (!resource.uri.startsWith('file:')) {
    return resource.text ? `\n${resource.uri}:\n${resource.text}\n` : resource.uri;
  }
  const { hash } = new URL(resource.uri);
  return mentionOf(fileURLToPath(resource.uri)) + (hash ? ` (${hash.slice(1)})` : '');
}
