// What each role may reach. Whether a tool may run is the gate's business; this is only about who may ask.
import type { Author } from '../../../runtime/mentions.ts';
import type { Context } from 'hono';
import { PaddockError } from '../../../base/errors.ts';
import type { Mode } from '../../../protocol/choices.ts';
import type { Actor, Answer, Question } from '../../../protocol/questions.ts';
import type { ChatSummary } from '../../../store/store-types.ts';
import type { Role } from './accounts.ts';

export interface User {
  /** Absent for whoever launched the cockpit. */
  readonly id?: string;
  readonly name: string;
  readonly role: Role;
  readonly workspaces: readonly string[];
}

export function actorOf({ name }: User): Actor {
  return { via: 'web', name };
}

export function forbidden(what: string): PaddockError {
  return new PaddockError('forbidden', `only an owner can ${what}`, { hint: 'ask an owner of this cockpit' });
}

export function mayEnter(user: User, workspace: string): boolean {
  return user.role === 'owner' || user.workspaces.includes(workspace);
}

export function maySee<Work extends Pick<ChatSummary, 'workspace' | 'isHidden'> & { readonly owner?: string }>(
  user: User,
  chat: Work | undefined,
): chat is Work {
  if (!chat) return false;
  return user.role === 'owner' || (chat.owner === user.id && !chat.isHidden && mayEnter(user, chat.workspace));
}

export function checkMode(user: User, mode: Mode): void {
  if (user.role === 'member' && mode === 'bypass') throw forbidden('work in bypass mode');
}

export function checkAnswer(user: User, question: Pick<Question, 'widens'>, answer: Answer): void {
  if (user.role === 'owner' || answer.choice === 'no' || answer.choice === 'reply') return;
  if (question.widens) throw forbidden('approve this');
  if (answer.choice !== 'once' || answer.clearFlags) throw forbidden('give an answer that lasts');
}

/** A program with the bearer token may pass on anyone's text. */
export function authorOf({ role }: User, { req }: Context): Author {
  return role === 'owner' && !req.header('authorization') ? 'owner' : 'other';
}
