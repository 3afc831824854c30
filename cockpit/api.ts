import { signal } from '@preact/signals';
import { createParser } from 'eventsource-parser';
import type { InputOf, OutputOf, Route } from '../src/frontends/web/api/contract.ts';
import type { Frame } from '../src/protocol/chat.ts';

export type { InputOf, OutputOf };

// Unlike a cookie, this storage belongs to one port.
const CSRF_KEY = 'paddock-csrf';

export const isSignedIn = signal(localStorage.getItem(CSRF_KEY) !== null);
addEventListener('storage', ({ key }) => (key === CSRF_KEY || key === null) && startAfresh());

/** The next person at this page must find nothing of this one in it. */
function startAfresh(): void {
  isSignedIn.value = false;
  location.replace('/');
}

export class ApiError extends Error {
  readonly code: string;
  readonly hint: string | undefined;

  constructor({ code, message, hint }: { code: string; message: string; hint?: string }) {
    super(message);
    this.code = code;
    this.hint = hint;
  }
}

type Parameters<R extends Route> = InputOf<R> extends Record<string, never> ? unknown : InputOf<R>;
type Place<R extends Route> = (R extends `${string}{chat}${string}` ? { chat: string } : unknown) &
  (R extends `${string}{task}${string}` ? { task: string } : unknown) &
  (R extends `${string}{id}${string}` ? { id: string } : unknown);

/** `values` fill the path's `{names}`; the rest are the query or the body. */
export async function api<R extends Route>(
  route: R,
  values: Parameters<R> & Place<R> & object,
  stop?: AbortSignal,
): Promise<OutputOf<R>> {
  const response = await send(route, values as Record<string, unknown>, stop);
  return (await response.json()) as OutputOf<R>;
}

export async function signIn(credentials: InputOf<'POST /sign-in'>): Promise<void> {
  const { csrf } = await api('POST /sign-in', credentials);
  localStorage.setItem(CSRF_KEY, csrf);
  if (isSignedIn.peek()) startAfresh();
  else isSignedIn.value = true;
}

export async function signOut(): Promise<void> {
  await api('POST /sign-out', {});
  localStorage.removeItem(CSRF_KEY);
  startAfresh();
}

/** Resolves when the server ends the stream. `EventSource` cannot send a header. */
export async function follow(chat: string, onFrames: (frames: Frame[]) => void, stop: AbortSignal): Promise<void> {
  const { body } = await send('GET /chats/{chat}/events', { chat }, stop);
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  const frames: Frame[] = [];
  const parser = createParser({ onEvent: ({ data }) => frames.push(JSON.parse(data) as Frame) });
  for (let piece = await reader?.read(); piece && !piece.done; piece = await reader?.read()) {
    parser.feed(piece.value);
    if (frames.length > 0) onFrames(frames.splice(0));
  }
}

async function send(route: Route, values: Record<string, unknown>, stop?: AbortSignal): Promise<Response> {
  const [method, template = ''] = route.split(' ');
  const path = template.replace(/\{(\w+)\}/g, (_, name: string) => encodeURIComponent(String(values[name])));
  const rest = Object.entries(values).filter(([name, value]) => value !== undefined && !template.includes(`{${name}}`));
  const query = method === 'GET' ? new URLSearchParams(rest.map(([name, value]) => [name, String(value)])) : '';
  const csrf = localStorage.getItem(CSRF_KEY) ?? '';
  const response = await fetch(`/api${path}?${query.toString()}`, {
    method,
    headers: { 'content-type': 'application/json', 'x-paddock-csrf': csrf },
    body: method === 'GET' ? null : JSON.stringify(Object.fromEntries(rest)),
    signal: stop,
  }).catch(() => {
    throw new ApiError({ code: 'offline', message: 'the cockpit does not answer', hint: 'is `paddock web` running?' });
  });
  if (response.ok) return response;
  if (response.status === 401 && route !== 'POST /sign-in' && localStorage.getItem(CSRF_KEY) === csrf) {
    localStorage.removeItem(CSRF_KEY);
    startAfresh();
  }
  throw new ApiError(((await response.json()) as { error: ApiError }).error);
}
