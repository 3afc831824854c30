import { shorten } from '../../base/wording.ts';
import { savePermits } from '../../security/policy/permits.ts';
import { fingerprintOf } from './copy/changes.ts';
import { type TaskApproval, TaskRecords } from './records.ts';
import type { Redactor } from '../../security/secrets/redactor-types.ts';
import { PaddockError, UsageError } from '../../base/errors.ts';
import type { Json } from '../../base/json.ts';
import type { InboxAnswer, InboxItem } from '../../protocol/tasks.ts';
import { type Actor, type Ask, type Question, describePermit } from '../../protocol/questions.ts';
import { randomBytes } from 'node:crypto';

const SPACE = 'task-questions';
const MAX_OPEN = 50;

interface Filing {
  readonly id: string;
  readonly task: string;
  readonly askedAt: string;
  readonly question: Question;
}

/** The questions that tasks have put, and that nobody has answered yet. */
export class Inbox {
  readonly #records: TaskRecords;

  constructor(records: TaskRecords) {
    this.#records = records;
  }

  /** Oldest first. */
  list(task?: string): InboxItem[] {
    return this.#filings(task).map(
      ({ question: { tool, reasons, subject, options, flags, widens, permits = [] }, ...filing }) => ({
        ...filing,
        tool,
        reasons,
        subject,
        options,
        flags,
        widens,
        grants: permits.map(describePermit),
      }),
    );
  }

  /** `id` may be a unique start of one. */
  get(id: string): InboxItem {
    const [item, other] = this.list().filter((each) => id && each.id.startsWith(id));
    if (other) throw new UsageError(`several questions begin with ${id}`, 'give more of the id');
    if (item) return item;
    throw new PaddockError('question_not_found', `no question ${id} is open`, { hint: '`paddock inbox` lists them' });
  }

  /** A task's way to ask. What the user has allowed is answered at once, and the rest is filed. */
  askFor(task: string, onFiled: (question: Question) => void): Ask {
    return async (question) => {
      const approval = this.#takeApproval(task, question);
      if (approval) return { choice: approval.permits ? 'chat' : 'once', by: approval.by };
      const open = this.#filings(task);
      if (open.some((filing) => isAlike(filing.question, question))) return { choice: 'later' };
      if (open.length >= MAX_OPEN) return undefined;
      const filing = { id: randomBytes(3).toString('hex'), task, askedAt: new Date().toISOString(), question };
      this.#records.store.values.set(SPACE, filing.id, filing as unknown as Json);
      onFiled(question);
      return { choice: 'later' };
    };
  }

  /** Call it in a transaction. Gives what the model is to be told. */
  answer(id: string, answer: InboxAnswer, by: Actor, redactor: Redactor): string {
    const { store } = this.#records;
    const { task, question } = store.values.get(SPACE, id) as Filing;
    const permits = answer.choice === 'once' ? undefined : question.permits;
    const { callId, reasons, tool, subject } = question;
    const isYes = answer.choice !== 'deny' && answer.choice !== 'answer';
    if (isYes && subject.kind === 'question') {
      throw new UsageError('this question wants words', `use \`paddock inbox answer ${id} TEXT\``);
    }
    if (answer.choice === 'always' && !permits) {
      throw new UsageError('this question can only be allowed once', 'leave out --always');
    }
    const record = this.#records.change(task, ({ approvals }) => ({
      approvals: isYes
        ? [...approvals, permits ? { by, permits } : { by, fingerprint: fingerprintOfQuestion(question) }]
        : approvals,
    }));
    if (answer.choice === 'always') savePermits(store, record.workspace, permits ?? []);
    const choice = {
      once: 'once',
      allow: permits ? 'chat' : 'once',
      always: 'always',
      deny: 'no',
      answer: subject.kind === 'question' ? 'reply' : 'no',
    }[answer.choice];
    store.timeline.append(
      by,
      { kind: 'approval', answer: choice, ...redactor.value({ id: callId, reason: reasons.join('; ') }) },
      record.chat,
    );
    store.values.delete(SPACE, id);

    if (subject.kind === 'question') {
      return `To your question ${JSON.stringify(shorten(subject.text, 300))}, the user says: ${('text' in answer && answer.text) || 'use your own judgement.'}\nGo on with the task.`;
    }
    const call = `your ${tool} call ${JSON.stringify(shorten(subject.text, 300))}`;
    if (isYes) {
      return `The user allowed ${call}. Make that call again, ${permits ? '' : 'exactly as it was, '}and go on with the task.`;
    }
    return `The user declined ${call}${'text' in answer && answer.text ? `, and said: ${answer.text}\n` : '. Do not try it another way. '}Go on with the task.`;
  }

  clear(task: string): void {
    for (const { id } of this.#filings(task)) this.#records.store.values.delete(SPACE, id);
  }

  #filings(task?: string): Filing[] {
    const all = this.#records.store.values.list(SPACE).map(({ value }) => value as Filing);
    return all.filter((filing) => task === undefined || filing.task === task);
  }

  #takeApproval(task: string, question: Question): TaskApproval | undefined {
    let found: TaskApproval | undefined;
    this.#records.change(task, ({ approvals }) => {
      const covers = ({ permits, fingerprint }: TaskApproval): boolean =>
        permits
          ? question.permits?.every((permit) => permits.map(describePermit).includes(describePermit(permit))) === true
          : fingerprint === fingerprintOfQuestion(question);
      found = approvals.find(covers);
      return { approvals: approvals.filter((approval) => approval !== found || approval.permits) };
    });
    return found;
  }
}

function fingerprintOfQuestion({ tool, subject, reasons }: Question): string {
  return fingerprintOf([tool, subject, reasons]);
}

/** Whether one answer would settle both. */
function isAlike(one: Question, other: Question): boolean {
  return one.permits
    ? fingerprintOf(one.permits) === fingerprintOf(other.permits ?? [])
    : fingerprintOfQuestion(one) === fingerprintOfQuestion(other);
}
