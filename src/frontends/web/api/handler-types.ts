import type { TaskSummary } from '../../../protocol/tasks.ts';
import type { Context } from 'hono';
import type { ChatSummary } from '../../../store/store-types.ts';
import type { User } from '../access/user.ts';
import type { Cockpit } from '../cockpit.ts';
import type { CONTRACT, InputOf, OutputOf, Route } from './contract.ts';

interface Exchange<R extends Route> {
  readonly cockpit: Cockpit;
  readonly input: InputOf<R>;
  readonly http: Context;
  readonly port: number;
}

interface SignedIn {
  readonly user: User;
  /** Who the same credentials stand for now, if anyone. */
  readonly currentUser: () => User | undefined;
}

/** What a handler gets. The router has checked the role, the input, and the right to see `chat` or `task`. */
export type Call<R extends Route> = Exchange<R> &
  ((typeof CONTRACT)[R]['access'] extends 'anyone' ? unknown : SignedIn) &
  (R extends `${string}{chat}${string}` ? { readonly chat: ChatSummary } : unknown) &
  (R extends `${string}{task}${string}` ? { readonly task: TaskSummary } : unknown) &
  (R extends `${string}{id}${string}` ? { readonly id: string } : unknown);

export type Handlers = { readonly [R in Route]: (call: Call<R>) => OutputOf<R> | Promise<OutputOf<R>> };
