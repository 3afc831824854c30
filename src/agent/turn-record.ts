import { shorten } from '../base/wording.ts';
import { textOf } from '../security/gate/present.ts';
import { safe, storedAsRedacted } from '../security/secrets/compose.ts';
import { ownPathOf } from '../config/access.ts';
import type { TurnStart } from './entries.ts';
import type { TimelineEvent, TurnTerms } from '../store/store-types.ts';
import type { PromptItem } from '../protocol/transcript.ts';
import type { Input, SessionParts } from './session-types.ts';
import type { EndEvent } from '../protocol/events.ts';
import { type Actor, describePermit } from '../protocol/questions.ts';

/** Writes a turn's start, prompts and end to the chat and the timeline. */
export class TurnRecord {
  readonly #parts: SessionParts;

  constructor(parts: SessionParts) {
    this.#parts = parts;
  }

  start(start: Omit<TurnStart, 'sandbox' | 'mode'>): void {
    this.#parts.conversation.add({
      kind: 'turn',
      body: { ...start, sandbox: this.#parts.gate.confinement.tier, mode: this.#parts.gate.mode },
    });
  }

  prompt({ text: typed, images, actor, id: submission }: Input, turn?: TurnTerms, expanded?: string): void {
    const text = this.#parts.gate.redactTyped(expanded ?? typed);
    const command = expanded === undefined ? undefined : this.#parts.gate.redactTyped(typed);
    this.#parts.gate.commit(() => {
      this.log(actor, { kind: 'prompt', text, workspace: ownPathOf(this.#parts.gate.scope), turn });
      this.#parts.conversation.add({
        kind: 'message',
        body: { role: 'user', text, images, submission, typed: command },
      });
    });
  }

  promptEvent(turn: string, { text, images = [] }: Input): PromptItem {
    return {
      type: 'prompt',
      turn,
      text: this.#parts.gate.redactor.text(text),
      images: images.length,
      isCommand: false,
    };
  }

  terms(id: string, model: string): TurnTerms {
    const { gate } = this.#parts;
    const { read, write, env } = gate.scope.grants;
    const named = Object.entries({ read, write, env }).flatMap(([kind, values]) =>
      values.map((value) => `${kind} ${value}`),
    );
    const own = Object.values(gate.scope.task?.grants ?? {}).flat();
    const grants = [
      ...named.filter((grant) => !own.some((path) => grant.endsWith(` ${path}`))),
      ...gate.policy().permits.map(describePermit),
    ];
    return {
      id,
      sandbox: gate.confinement.tier,
      mode: gate.mode,
      ...gate.redactor.value({ model, grants }),
    };
  }

  end(end: EndEvent, { actor, limits: { until } = {} }: Input): void {
    const { reason, error, usage, refused = [] } = end;
    const check = until ? { command: this.#parts.gate.redactor.text(until), passed: reason === 'done' } : undefined;
    this.#parts.gate.commit(() => {
      this.#parts.conversation.add({ kind: 'turn_end', body: end });
      this.log(actor, {
        kind: 'end',
        reason,
        error: error?.message,
        refused,
        usage,
        check,
        changed: this.#parts.gate.takesCheckpoints ? end.changes.length : undefined,
      });
      this.#parts.chat.update({ lastTurn: { reason, refused: refused.length } });
    });
  }

  log(actor: Actor, event: TimelineEvent): void {
    this.#parts.store.timeline.append(actor, event, this.#parts.chat.id);
  }

  /** A call that was cut off by a crash may have run, so it is never run again. */
  answerLostCalls(actor: Actor): void {
    const output = safe`Paddock was interrupted during this call, so its outcome is unknown. Inspect before you repeat it.`;
    for (const { id, name, input } of this.#parts.conversation.unansweredCalls()) {
      // A read, or a call that had not begun, has no record of its own.
      const { verb, subject } = this.#parts.gate.label({ name, input });
      const record = {
        id: storedAsRedacted(id),
        name: storedAsRedacted(name),
        code: 'outcome_unknown',
        output,
      } as const;
      this.#parts.gate.commit(() => {
        this.log(actor, {
          kind: 'result',
          id,
          code: record.code,
          summary: `${textOf(record)} (${verb} ${shorten(subject)})`,
        });
        this.#parts.conversation.add({ kind: 'call', body: record });
      });
    }
  }
}
