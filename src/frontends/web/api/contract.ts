// Every operation of the API. The router, the OpenAPI description and the browser's client are all made from this.
import { TASK_CONTRACT } from './task-contract.ts';
import * as z from 'zod';
import { PASSWORD_LENGTH } from '../access/passwords.ts';
import * as schemas from './schemas.ts';

const { list, name, nothing, words } = schemas;
const wholeNumber = z.coerce.number().int().positive();

export interface Operation {
  readonly summary: string;
  /** Who may call it. A path with `{chat}` also needs the right to see that chat. */
  readonly access: 'anyone' | 'member' | 'owner';
  /** The query of a GET, or else the JSON body. */
  readonly input: z.ZodType;
  readonly output: z.ZodType | 'events';
  readonly status?: 201 | 202;
  /** The body may hold images, or a long paste. */
  readonly isLarge?: boolean;
}

const none = z.strictObject({});

export const CONTRACT = {
  'POST /sign-in': {
    summary: 'Sign a browser in, with the code of a one-use link or with a password',
    access: 'anyone',
    input: z.union([
      z.strictObject({ code: name }),
      z.strictObject({ name: z.string().max(64), password: z.string().max(PASSWORD_LENGTH.most) }),
    ]),
    output: z.object({ csrf: z.string().describe('Send it as X-Paddock-CSRF with every request') }),
  },
  'POST /sign-out': { summary: "End this browser's sign-in", access: 'member', input: none, output: nothing },
  'GET /openapi.json': { summary: 'This description', access: 'member', input: none, output: z.looseObject({}) },
  'GET /overview': {
    summary: 'The user, their workspaces, and what each of their chats is doing',
    access: 'member',
    input: none,
    output: schemas.overview,
  },
  'GET /workspace': {
    summary: "A workspace's confinement, grants and steering flags",
    access: 'member',
    input: schemas.inWorkspace,
    output: schemas.workspace,
  },

  'GET /commands': {
    summary: 'The commands and skills of a workspace',
    access: 'member',
    input: schemas.inWorkspace,
    output: list(z.object({ name: z.string(), description: z.string() })),
  },
  'GET /chats': {
    summary: 'List chats, the latest first',
    access: 'member',
    input: z.strictObject({ search: name.optional() }),
    output: list(schemas.chat),
  },
  'POST /chats': {
    summary: 'Start a chat',
    access: 'member',
    input: schemas.inWorkspace,
    output: schemas.chat,
    status: 201,
  },
  'DELETE /chats/{chat}': {
    summary: "Delete a chat for good. A member's delete only hides it from them",
    access: 'member',
    input: none,
    output: nothing,
  },
  'GET /chats/{chat}/events': {
    summary: 'Follow a chat: a `snapshot`, then `status`, `prompt`, `rewind` and the events of `paddock run --json`',
    access: 'member',
    input: none,
    output: 'events',
  },
  'POST /chats/{chat}/messages': {
    summary: 'Start a turn, or give the running one a message',
    access: 'member',
    input: schemas.message,
    output: nothing,
    status: 202,
    isLarge: true,
  },
  'POST /chats/{chat}/commands': {
    summary: 'Run a confined command, and show the model its output',
    access: 'member',
    input: z.strictObject({ command: schemas.typedText, id: schemas.messageId }),
    output: nothing,
    status: 202,
  },
  'POST /chats/{chat}/compact': {
    summary: 'Replace older messages with a summary',
    access: 'member',
    input: none,
    output: nothing,
    status: 202,
  },
  'POST /chats/{chat}/queue': {
    summary: 'Send the messages that wait since a failed turn or a restart',
    access: 'member',
    input: none,
    output: nothing,
    status: 202,
  },
  'DELETE /chats/{chat}/queue/{id}': {
    summary: 'Take back a queued message',
    access: 'member',
    input: none,
    output: z.object({ messages: schemas.takenBack }),
  },
  'POST /chats/{chat}/stop': {
    summary: 'Stop the running turn, and take back the queued messages',
    access: 'member',
    input: none,
    output: z.object({ unsent: words, messages: schemas.takenBack }),
  },
  'POST /chats/{chat}/questions/{id}': {
    summary: 'Answer the open question',
    access: 'member',
    input: schemas.answer,
    output: nothing,
  },
  'PUT /chats/{chat}/mode': {
    summary: 'Switch the mode',
    access: 'member',
    input: z.strictObject({ mode: schemas.mode }),
    output: nothing,
  },
  'PUT /chats/{chat}/model': {
    summary: 'Switch the model',
    access: 'owner',
    input: schemas.modelChoice,
    output: nothing,
  },
  'POST /chats/{chat}/release': {
    summary: 'Stop all work in a chat, so that another program can resume it',
    access: 'member',
    input: none,
    output: nothing,
  },
  'GET /chats/{chat}/sent': {
    summary: 'What one request to the model held; by default, the last',
    access: 'member',
    input: z.strictObject({ step: wholeNumber.optional() }),
    output: schemas.sentRequest,
  },
  'GET /chats/{chat}/processes': {
    summary: 'List background commands, with their output',
    access: 'member',
    input: none,
    output: list(schemas.backgroundProcess),
  },
  'DELETE /chats/{chat}/processes/{id}': {
    summary: 'Stop a background command',
    access: 'member',
    input: none,
    output: nothing,
  },
  'POST /chats/{chat}/servers': {
    summary: "Make a command's server answer on this machine's loopback",
    access: 'owner',
    input: z.strictObject({ port: z.int().min(1).max(65_535) }),
    output: z.object({ url: z.string() }),
  },

  'POST /chats/{chat}/fork': {
    summary: 'Make a chat with the same conversation so far',
    access: 'member',
    input: none,
    output: schemas.chat,
    status: 201,
  },
  'GET /chats/{chat}/secrets': {
    summary: 'What was hidden from the model, and what commands were given',
    access: 'member',
    input: none,
    output: schemas.chatSecrets,
  },
  'GET /chats/{chat}/diff': {
    summary: 'All that a chat has changed, less what was undone',
    access: 'member',
    input: none,
    output: schemas.turnDiff,
  },
  'GET /chats/{chat}/receipt': {
    summary: "A whole chat's receipt",
    access: 'member',
    input: none,
    output: schemas.receipt,
  },
  'GET /chats/{chat}/turns': {
    summary: 'List the turns that changed files, the latest first',
    access: 'member',
    input: none,
    output: list(schemas.recordedTurn),
  },
  'GET /chats/{chat}/turns/{id}': {
    summary: "A turn's changes",
    access: 'member',
    input: none,
    output: schemas.turnDiff,
  },
  'POST /chats/{chat}/undo': {
    summary: "Revert a turn, or some of its files; by default, the chat's last that is not undone",
    access: 'member',
    input: schemas.restoreOptions.extend({ turn: name.optional(), files: z.array(name).min(1).max(1000).optional() }),
    output: schemas.restoreReport,
  },
  'POST /chats/{chat}/redo': {
    summary: "Put back what the workspace's last undo replaced",
    access: 'member',
    input: schemas.restoreOptions,
    output: schemas.restoreReport,
  },
  'POST /chats/{chat}/rewind': {
    summary: 'Go back to just before a turn',
    access: 'member',
    input: schemas.restoreOptions.extend({ turn: name, what: z.enum(['files', 'conversation', 'both']) }),
    output: z.object({ files: schemas.restoreReport.optional(), conversation: z.boolean(), plan: z.string() }),
  },

  'GET /timeline': {
    summary: 'Search the timeline, the latest first. A member must name a chat',
    access: 'member',
    input: z.strictObject({ chat: name, search: name, kind: name, before: wholeNumber }).partial(),
    output: schemas.timelinePage,
  },
  'POST /timeline/verify': {
    summary: 'Check that the timeline is unaltered',
    access: 'owner',
    input: none,
    output: schemas.verification,
  },

  'GET /settings': {
    summary: "The user's settings",
    access: 'owner',
    input: none,
    output: z.object({ file: z.string(), settings: schemas.editableSettings, version: z.string() }),
  },
  'PUT /settings': {
    summary: 'Replace these settings; the others in the file stay',
    access: 'owner',
    input: schemas.editableSettings.extend({ version: schemas.version }),
    output: nothing,
  },
  'GET /models': {
    summary: 'Find model servers on this machine, and list the hosted providers',
    access: 'owner',
    input: none,
    output: list(schemas.modelSource),
  },
  'PUT /models/default': {
    summary: 'Try a model and, if it answers, make it the default and store its key',
    access: 'owner',
    input: schemas.modelChoice.extend({ key: schemas.providerKey.optional() }),
    output: nothing,
  },
  'GET /keys': {
    summary: 'List the addresses for which a key is stored; never the keys',
    access: 'owner',
    input: none,
    output: list(z.object({ provider: z.string(), baseUrl: z.string().optional() })),
  },
  'POST /keys/forget': {
    summary: "Forget a provider's key",
    access: 'owner',
    input: z.strictObject({ provider: name, baseUrl: name.optional() }),
    output: nothing,
  },
  'POST /grants/forget': {
    summary: 'Forget an answer of "always"',
    access: 'owner',
    input: schemas.inWorkspace.extend({ permit: schemas.permit }),
    output: nothing,
  },
  'POST /flags/clear': {
    summary: 'Clear the steering flags with these hashes',
    access: 'owner',
    input: schemas.inWorkspace.extend({ hashes: z.array(name).max(1000) }),
    output: nothing,
  },
  'GET /accounts': { summary: 'List the accounts', access: 'owner', input: none, output: list(schemas.account) },
  'POST /accounts': {
    summary: 'Add an account',
    access: 'owner',
    input: schemas.accountDetails.extend({ name }),
    output: schemas.account,
    status: 201,
  },
  'PUT /accounts/{id}': {
    summary: 'Change the account with that name',
    access: 'owner',
    input: schemas.accountDetails.partial().extend({ version: schemas.version }),
    output: schemas.account,
  },
  'DELETE /accounts/{id}': {
    summary: 'Remove an account; owners still see its chats',
    access: 'owner',
    input: none,
    output: nothing,
  },
  ...TASK_CONTRACT,
} as const satisfies Record<string, Operation>;

export type Route = keyof typeof CONTRACT;
export type InputOf<R extends Route> = z.output<(typeof CONTRACT)[R]['input']>;
export type OutputOf<R extends Route> = (typeof CONTRACT)[R]['output'] extends infer Output extends z.ZodType
  ? z.output<Output>
  : Response;

export function operations(): { route: Route; method: string; path: string; operation: Operation }[] {
  return Object.entries(CONTRACT).map(([route, operation]) => {
    const [method = '', path = ''] = route.split(' ');
    return { route: route as Route, method, path: `/api${path}`, operation };
  });
}
