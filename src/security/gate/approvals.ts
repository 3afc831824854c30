import { originOf } from '../../config/access.ts';
import { untilAborted } from '../../base/abort.ts';
import { Refusal } from '../../base/errors.ts';
import type { SettingsSource } from '../../config/live-settings.ts';
import {
  type Actor,
  type Answer,
  type Ask,
  type Filed,
  type Permit,
  type Question,
  describePermit,
} from '../../protocol/questions.ts';
import type { Store } from '../../store/store-types.ts';
import {
  type Decision,
  type Objection,
  type Policy,
  type ResolvedEffect,
  codeOf,
  decide,
  reasonsOf,
  refuseIfDenied,
} from '../policy/decide.ts';
import { distinct, savePermits, savedPermits } from '../policy/permits.ts';
import { policyOf } from '../policy/policy.ts';
import type { Redactor } from '../secrets/redactor-types.ts';
import { Flags } from '../steering/flags.ts';
import type { CallOptions } from './gate-types.ts';

/** What a question is about. */
export interface ApprovalRequest {
  readonly callId: string;
  readonly tool: string;
  readonly effects: readonly ResolvedEffect[];
  /** True when the answer to an earlier question has covered this one. */
  isSettled?(): boolean;
  /** Hears of a yes before the next question is put. */
  onApproval?(permits: readonly Permit[], answer: Answer): void;
  /** What a lasting yes leaves behind, where `onApproval` keeps that itself. */
  readonly saves?: readonly string[];
  subject(): Promise<Question['subject']>;
  /** Lets the user see more, and grant more, than the objections alone would. */
  elaborate?(permits: readonly Permit[]): Promise<Elaboration>;
}

export interface Elaboration {
  readonly reasons: readonly string[];
  readonly permits: readonly Permit[];
}

/** Turns a decision into a yes or a refusal: it asks the user, records the answer, and remembers what they granted. */
export class Approvals {
  readonly flags: Flags;
  readonly #settings: SettingsSource;
  readonly #store: Store;
  readonly #redactor: Redactor;
  readonly #chat: string;
  #chatPermits: Permit[] = [];
  readonly #stored: () => { readonly permits: Permit[]; readonly isFlagged: boolean };
  #lastQuestion: Promise<unknown> = Promise.resolve();

  constructor(parts: { settings: SettingsSource; store: Store; redactor: Redactor; chat: string }, flags: Flags) {
    this.flags = flags;
    this.#settings = parts.settings;
    this.#store = parts.store;
    this.#redactor = parts.redactor;
    this.#chat = parts.chat;
    this.#stored = parts.store.values.cached(() => ({
      permits: savedPermits(parts.store, originOf(parts.settings.last.scope)),
      isFlagged: flags.standing().length > 0,
    }));
  }

  /** What the owner saves, clears or forgets elsewhere takes effect at once. */
  policy(): Policy {
    const settings = this.#settings.current();
    const { permits, isFlagged } = this.#stored();
    return policyOf(settings, [...permits, ...this.#chatPermits], isFlagged);
  }

  decide(
    effects: readonly ResolvedEffect[],
    { typedByUser }: Pick<CallOptions, 'typedByUser'> = {},
    policy = this.policy(),
  ): Decision {
    const decision = decide(effects, policy);
    if (!typedByUser || decision.verdict !== 'ask') return decision;
    const objections = decision.objections.filter(({ routine }) => !routine);
    return { verdict: objections.length > 0 ? 'ask' : 'allow', objections };
  }

  /** For the rest of the chat. */
  permit(permits: readonly Permit[]): void {
    this.#chatPermits = distinct([...this.#chatPermits, ...permits]);
  }

  /** Resolves when the call may go ahead, and throws a `Refusal` otherwise. */
  async enforce(decision: Decision, request: ApprovalRequest, options: CallOptions): Promise<void> {
    if (!needsQuestion(decision)) return;
    return this.#inTurn(() => this.#ask(request, options), options.signal);
  }

  /** For a question of the model's own. No answer to it allows anything. */
  consult(
    own: Pick<Question, 'callId' | 'tool' | 'subject' | 'options'>,
    { ask, actor, signal }: CallOptions,
  ): ReturnType<Ask> {
    return this.#inTurn(async () => {
      signal.throwIfAborted();
      const question = { ...own, reasons: [], flags: this.flags.standing(), saves: [], widens: false, remedy: '' };
      const answer = await untilAborted(ask(question, signal), signal);
      this.#record(question, answer, answer?.by ?? actor);
      return answer;
    }, signal);
  }

  /** One question at a time. */
  #inTurn<T>(put: () => Promise<T>, signal: AbortSignal): Promise<T> {
    const asked = this.#lastQuestion.then(put);
    this.#lastQuestion = asked.catch(() => {});
    return untilAborted(asked, signal);
  }

  async #ask(request: ApprovalRequest, options: CallOptions): Promise<void> {
    options.signal.throwIfAborted();
    // An earlier answer may have settled this one meanwhile.
    const decision = this.decide(request.effects, options);
    if (!needsQuestion(decision) || request.isSettled?.()) return;

    const needed = decision.objections.flatMap((objection) => objection.permits ?? []);
    const more = await request.elaborate?.(needed);
    const permits = distinct([...needed, ...(more?.permits ?? [])]);
    const isLasting =
      !request.saves && decision.objections.every((objection) => objection.permits?.length && !objection.fromFlag);
    const question: Question = {
      callId: request.callId,
      tool: request.tool,
      reasons: [...reasonsOf(decision), ...(more?.reasons ?? [])],
      subject: await request.subject(),
      flags: this.flags.standing(),
      saves: request.saves ?? permits.map(describePermit),
      permits: isLasting ? permits : undefined,
      widens: decide(request.effects, { ...this.policy(), mode: 'auto' }).verdict !== 'allow',
      remedy: remedyFor(decision.objections),
    };
    const answer = await untilAborted(options.ask(question, options.signal), options.signal);
    const actor = answer?.by ?? options.actor;
    this.#record(question, answer, actor);
    if (!answer) throw unanswered(decision, question.remedy);
    if (answer.choice === 'later') throw filed(decision);
    if (answer.choice === 'no' || answer.choice === 'reply') throw declined(answer.message);
    if (answer.clearFlags) this.flags.clear(question.flags, actor);
    if (answer.choice === 'chat') this.permit(permits);
    if (answer.choice === 'always') savePermits(this.#store, originOf(this.#settings.last.scope), permits);
    // The user may have switched to plan mode while the question stood.
    refuseIfDenied(this.decide(request.effects, options));
    request.onApproval?.(permits, answer);
  }

  #record({ callId, reasons }: Question, answer: Answer | Filed | undefined, actor: Actor): void {
    const event = { id: callId, answer: answer?.choice ?? 'nobody to ask', reason: reasons.join('; ') };
    this.#store.timeline.append(actor, { kind: 'approval', ...this.#redactor.value(event) }, this.#chat);
  }
}

function needsQuestion(decision: Decision): boolean {
  refuseIfDenied(decision);
  return decision.verdict === 'ask';
}

function declined(message: string | undefined): Refusal {
  const rest = message ? `, and said: ${message}` : '. Do not try it another way; ask what they want.';
  return new Refusal('denied', `The user declined this${rest}`);
}

function filed(decision: Decision): Refusal {
  const cause = `This needs the user's approval: ${reasonsOf(decision).join('; ')}. The question is now in their inbox.`;
  return new Refusal(
    codeOf(decision) ?? 'approval_required',
    `${cause} Do all that you can without it, and then stop. You will be told their answer.`,
  );
}

function unanswered(decision: Decision, remedy: string): Refusal {
  const cause = `This needs the user's approval, and nobody is there to ask: ${reasonsOf(decision).join('; ')}.`;
  const code = codeOf(decision) ?? 'approval_required';
  return new Refusal(code, `${cause} Go on without it, and tell the user. ${remedy}`);
}

function remedyFor(objections: readonly Objection[]): string {
  if (objections.some(({ permits, fromFlag }) => !permits && !fromFlag)) {
    return 'They can approve it in a chat, or do it themselves.';
  }
  const ways = distinct(objections.flatMap(({ permits }) => permits ?? [])).map(
    ({ kind, value }) =>
      ({
        rule: `${JSON.stringify(value)} under rules.allow in the settings`,
        'no-undo': '--no-undo, or the setting "undo": false',
      })[kind as string] ?? `--allow-${kind} ${value}`,
  );
  if (objections.some(({ fromFlag }) => fromFlag)) ways.push('`paddock flags clear`');
  return `They can grant it with ${ways.join(' and ')}.`;
}
