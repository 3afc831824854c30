// What each role may reach. Whether a tool may run is the gate's business; this is only about who may ask.
import { PaddockError } from '../../../base/errors.ts';
import type { Settings } from '../../../config/settings.ts';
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

export function maySee(user: User, chat: ChatSummary | undefined): chat is ChatSummary {
  if (!chat) return false;
  return user.role === 'owner' || (chat.owner === user.id && mayEnter(user, chat.workspace));
}

export function checkMode(user: User, mode: Mode): void {
  if (user.role === 'member' && mode === 'bypass') throw forbidden('work in bypass mode');
}

export function checkAnswer(user: User, question: Question, answer: Answer): void {
  if (user.role === 'owner' || answer.choice === 'no') return;
  if (question.widens) throw forbidden('approve this');
  if (answer.choice !== 'once' || answer.clearFlags) throw forbidden('give an answer that lasts');
}

/** A member's chat is confined, even where the owner's own are not. */
export function confinedSettings(settings: Settings): Settings {
  const { mode, sandbox } = settings;
  return {
    ...settings,
    scope: { ...settings.scope, isAlone: true },
    publish: [],
    mode: mode === 'bypass' ? 'auto' : mode,
    sandbox: sandbox === 'off' ? undefined : sandbox,
  };
}
