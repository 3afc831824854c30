import { makeVisible } from '../../base/terminal-text.ts';
import { counted } from '../../base/wording.ts';
import { type ChatEvent, type Item, Transcript } from '../../protocol/transcript.ts';
import type { Detail } from './render/call.ts';
import { remark, renderItem } from './render/items.ts';
import { MarkdownStream } from './render/markdown.ts';
import { type Block, hang } from './ui/layout.ts';
import type { Stage } from './ui/stage.ts';
import { dim, italic } from './ui/style.ts';

/** Of a resumed chat. Printing all of a long one would push the user's own history out of the scrollback. */
const REPRINTED_ITEMS = 40;
const LIVE_REASONING_ROWS = 3;

/** Moves a transcript's items into the scrollback as they become final, and lays out those that are not. */
export class Printer {
  transcript = new Transcript();
  readonly #stage: Stage;
  /** Calls whose change the user has just seen in a question. */
  readonly #shownChanges = new Set<string>();
  /** The first item that is not wholly printed. */
  #next = 0;
  /** That item, if it is a reply, and how much of its text has been taken. */
  #reply: { readonly stream: MarkdownStream; taken: number } | undefined;

  constructor(stage: Stage) {
    this.#stage = stage;
  }

  /** Goes over to another chat. */
  load(transcript: Transcript): void {
    this.finish();
    this.transcript = transcript;
    this.#next = Math.max(0, transcript.items.length - REPRINTED_ITEMS);
    if (this.#next > 0) this.#stage.print(remark(`${counted(this.#next, 'earlier item')}: ctrl+o shows them.`));
    this.finish();
  }

  apply(event: ChatEvent): void {
    const { items, replyStart } = this.transcript.state;
    const voids = event.type === 'discard' && items.slice(replyStart).some(({ type }) => type === 'text');
    const removes = event.type === 'discard' || event.type === 'rewind';
    if (removes || event.type === 'end') this.finish();
    this.transcript.apply(event);
    if (removes) this.#next = items.length;
    if (voids) this.say(remark('That reply broke off, and starts again.'));
    this.#stage.refresh();
  }

  /** Prints something that is no part of the transcript, in its place. */
  say(block: Block): void {
    this.settle();
    this.#stage.print(block);
  }

  changeWasShown(callId: string): void {
    this.#shownChanges.add(callId);
  }

  settle(): void {
    this.#advance((item, index) => this.#isFinal(item, index));
  }

  /** Prints all that is left, final or not. */
  finish(): void {
    this.#advance(() => true);
  }

  live(width: number): string[] {
    return this.transcript.items.slice(this.#next).flatMap((item, offset) => {
      if (offset === 0 && this.#reply) return this.#reply.stream.preview(width);
      if (item.type !== 'reasoning') return this.#blockAt(this.#next + offset, 'folded')(width);
      const thought = makeVisible(item.text.slice(-width * 2 * LIVE_REASONING_ROWS)).replace(/\s+/g, ' ');
      return ['', ...hang('  ', dim(italic(thought.trim())), width).slice(-LIVE_REASONING_ROWS)];
    });
  }

  /** The whole chat, with nothing folded. */
  unfolded(): Block[] {
    return this.transcript.items.map((_item, index) => this.#blockAt(index, 'whole'));
  }

  #advance(isFinal: (item: Item, index: number) => boolean): void {
    for (let item; (item = this.transcript.items[this.#next]); this.#next++) {
      const final = isFinal(item, this.#next);
      if (item.type === 'text') this.#printReply(item.text, final);
      if (!final) return;
      const wasShown = item.type === 'call' && this.#shownChanges.delete(item.id);
      if (item.type !== 'text') this.#stage.print(this.#blockAt(this.#next, wasShown ? 'headline' : 'folded'));
    }
  }

  #printReply(text: string, isFinal: boolean): void {
    const { width } = this.#stage.screen;
    const reply = (this.#reply ??= { stream: new MarkdownStream(), taken: 0 });
    const lines = [...reply.stream.push(text.slice(reply.taken), width), ...(isFinal ? reply.stream.end(width) : [])];
    reply.taken = text.length;
    if (lines.length > 0) this.#stage.print(() => lines);
    if (isFinal) this.#reply = undefined;
  }

  #isFinal(item: Item, index: number): boolean {
    const { items, replyStart } = this.transcript.state;
    if (item.type === 'call') return item.code !== undefined;
    const mayGrow = item.type === 'text' || item.type === 'reasoning';
    return !mayGrow || index < replyStart || index < items.length - 1;
  }

  #blockAt(index: number, detail: Detail): Block {
    const { [index]: item, [index - 1]: previous } = this.transcript.items;
    return (width) => (item ? renderItem(item, previous, width, detail) : []);
  }
}
