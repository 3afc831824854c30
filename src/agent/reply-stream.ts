import type { ModelEvent } from '../models/model-types.ts';
import type { Emit } from '../protocol/events.ts';
import type { Redacted } from '../protocol/redacted.ts';
import { safe, sliceRedacted } from '../security/secrets/compose.ts';
import type { RedactingStream, Redactor } from '../security/secrets/redactor-types.ts';

type Channel = 'text' | 'reasoning';
const CHANNELS = ['reasoning', 'text'] as const;

/** Turns the pieces of one reply into redacted events. When a retry repeats what was shown, it is not shown twice. */
export class ReplyStream {
  readonly #redactor: Redactor;
  readonly #emit: Emit;
  #streams: Partial<Record<Channel, RedactingStream>> = {};
  #shown: Record<Channel, Redacted[]> = { text: [], reasoning: [] };
  /** After a retry: what is on screen, and the new attempt's pieces that merely repeat it. */
  #replay: Record<Channel, { expected: string; held: Redacted[]; length: number }> | undefined;

  constructor(redactor: Redactor, emit: Emit) {
    this.#redactor = redactor;
    this.#emit = emit;
  }

  push(event: ModelEvent): void {
    switch (event.type) {
      case 'text':
      case 'reasoning':
        if (event.type === 'text') this.#flush('reasoning');
        this.#show(event.type, (this.#streams[event.type] ??= this.#redactor.stream()).push(event.text));
        break;
      case 'call_start':
        this.#emit({ type: 'tool_start', name: this.#redactor.text(event.name) });
        break;
      case 'wait':
      case 'retry':
        if (event.type === 'retry' && event.discard) this.#restart();
        this.#emit({ type: 'notice', kind: 'retry', message: this.#redactor.text(event.message) });
        break;
      case 'warning':
        this.#emit({ type: 'notice', kind: 'model', message: this.#redactor.text(event.message) });
        break;
    }
  }

  /** For a whole reply only: a cut one may end in half a secret, which stays held back. */
  end(): void {
    for (const channel of CHANNELS) this.#flush(channel);
    const replay = this.#replay;
    if (replay && CHANNELS.some((channel) => replay[channel].length < replay[channel].expected.length)) this.#diverge();
  }

  #flush(channel: Channel): void {
    const stream = this.#streams[channel];
    this.#streams[channel] = undefined;
    if (stream) this.#show(channel, stream.end());
  }

  #restart(): void {
    const fresh = (channel: Channel): { expected: string; held: Redacted[]; length: number } => ({
      expected: this.#shown[channel].join(''),
      held: [],
      length: 0,
    });
    this.#streams = {};
    this.#replay = { text: fresh('text'), reasoning: fresh('reasoning') };
  }

  #show(channel: Channel, piece: Redacted): void {
    if (piece === '') return;
    const replay = this.#replay?.[channel];
    if (!replay) return this.#send(channel, piece);
    const expected = replay.expected.slice(replay.length, replay.length + piece.length);
    replay.held.push(piece);
    replay.length += piece.length;
    if (piece.startsWith(expected)) this.#send(channel, sliceRedacted(piece, expected.length));
    else this.#diverge();
  }

  #diverge(): void {
    const replay = this.#replay;
    this.#replay = undefined;
    this.#shown = { text: [], reasoning: [] };
    this.#emit({ type: 'discard' });
    for (const channel of CHANNELS) for (const piece of replay?.[channel].held ?? []) this.#send(channel, piece);
  }

  #send(channel: Channel, piece: Redacted): void {
    if (piece === '') return;
    // A copy: the piece is a slice of the redactor's window, and whoever kept it would keep all of that alive.
    const text = sliceRedacted(safe` ${piece}`, 1);
    this.#shown[channel].push(text);
    this.#emit({ type: channel, text });
  }
}
