// The shapes that cross the API. The compiler holds each handler to its operation's.
import { PASSWORD_LENGTH } from '../access/passwords.ts';
import { PROVIDERS } from '../../../protocol/providers.ts';
import * as z from 'zod';
import { MODES, TIERS } from '../../../protocol/choices.ts';
import { ROLES } from '../access/accounts.ts';

const MAX_PROMPT_LENGTH = 2_000_000;
const MAX_IMAGES = 4;
/** The most that every provider takes. */
const MAX_IMAGE_BASE64 = 5 * 1024 * 1024;

export const list = <Item extends z.ZodType>(item: Item): z.ZodReadonly<z.ZodArray<Item>> => z.array(item).readonly();
export const words = list(z.string());
export const name = z.string().min(1).max(4096);
export const nothing = z.object({});
export const mode = z.enum(MODES);
export const inWorkspace = z.strictObject({ workspace: name.optional() });

export const failure = z.object({
  error: z.object({ code: z.string(), message: z.string(), hint: z.string().optional() }),
});

export const chat = z.object({
  id: z.string(),
  workspace: z.string(),
  title: z.string(),
  owner: z.string().optional(),
  createdAt: z.iso.datetime(),
  updatedAt: z.iso.datetime(),
  parent: z.string().optional(),
  isHidden: z.boolean().optional().describe('A member has deleted it'),
  lastTurn: z.object({ reason: z.string(), refused: z.int() }).optional(),
});

const image = z.strictObject({
  mediaType: z.enum(['image/png', 'image/jpeg', 'image/gif', 'image/webp']),
  base64: z
    .string()
    .min(1)
    .max(MAX_IMAGE_BASE64)
    .regex(/^[A-Za-z0-9+/]+={0,2}$/),
});

export const typedText = z.string().max(MAX_PROMPT_LENGTH).regex(/\S/, 'it is empty');
export const messageId = z
  .string()
  .min(1)
  .max(200)
  .optional()
  .describe('Your own name for it. One that the chat has had is not taken again');
export const message = z.strictObject({
  text: typedText,
  images: z.array(image).max(MAX_IMAGES).optional(),
  id: messageId,
  when: z
    .enum(['step', 'turn'])
    .optional()
    .describe('During a turn: reach the model at its next step (the default), or wait for the next turn'),
});
export const takenBack = list(
  z.object({ text: z.string(), images: list(z.object({ mediaType: z.string(), base64: z.string() })) }),
);

export const answer = z.discriminatedUnion('choice', [
  z.strictObject({ choice: z.enum(['once', 'chat', 'always']), clearFlags: z.boolean().optional() }),
  z.strictObject({ choice: z.literal('no'), message: z.string().max(20_000).optional() }),
  z.strictObject({ choice: z.literal('reply'), message: z.string().min(1).max(20_000) }),
]);

const providerAddress = z.strictObject({
  provider: z.enum(PROVIDERS),
  baseUrl: z
    .url({ protocol: /^https?$/ })
    .max(2048)
    .optional(),
});
export const modelChoice = providerAddress.extend({ model: name });
export const providerKey = z
  .string()
  .max(8192)
  .regex(/^[!-~]+$/, 'a key has no spaces, and only ASCII');

export const modelSource = z.object({
  name: z.string(),
  provider: z.enum(PROVIDERS),
  baseUrl: z.string().optional(),
  models: words,
  details: list(
    z.object({
      name: z.string(),
      contextWindow: z.number().optional(),
      maxOutputTokens: z.number().optional(),
      price: z.object({ input: z.number(), output: z.number() }).optional(),
    }),
  ).optional(),
  isReady: z.boolean(),
});

export const overview = z.object({
  user: z.object({ name: z.string(), role: z.enum(ROLES) }),
  home: z.string().describe("The home folder of the cockpit's process, for showing paths briefly"),
  workspaces: words.describe('Those with chats, after the default one'),
  chats: list(chat.extend({ activity: z.enum(['idle', 'working', 'asking']) })),
  tasks: list(z.object({ id: z.string(), title: z.string(), state: z.string(), questions: z.int() })).describe(
    'Those that have a copy',
  ),
});

export const flag = z.object({
  source: z.string(),
  line: z.int(),
  rule: z.string(),
  reason: z.string(),
  hash: z.string(),
});
export const permit = z.strictObject({
  kind: z.enum(['rule', 'host', 'read', 'write', 'secret', 'no-undo']),
  value: z.string(),
});

export const workspace = z.object({
  path: z.string(),
  mode,
  model: z.object({
    provider: z.enum(PROVIDERS).optional(),
    baseUrl: z.string().optional(),
    model: z.string().optional(),
  }),
  needsSetup: z.boolean(),
  sandbox: z.object({
    tier: z.enum([...TIERS, 'unavailable']),
    mechanism: z.string(),
    shortfall: z.object({ cause: z.string(), remedy: z.string() }).optional(),
    gaps: words,
  }),
  grants: z.object({ read: words, write: words, hosts: words, env: words }).describe('From the settings and options'),
  permits: list(permit).describe('What was answered with "always"'),
  flags: list(flag),
  warnings: words,
});

export const change = z.object({ path: z.string(), kind: z.enum(['added', 'changed', 'deleted']) });
const turnIdentity = z.object({ chat: z.string(), turn: z.string(), label: z.string() });
const uncovered = list(z.object({ path: z.string(), reason: z.string() }));

export const recordedTurn = turnIdentity.extend({
  time: z.iso.datetime(),
  changes: list(change),
  undone: z.enum(['no', 'partly', 'yes']),
  reverted: words.describe('Those of its paths that are undone'),
});

export const turnDiff = z.object({
  files: list(change.extend({ patch: z.string(), isUncertain: z.boolean() })),
  uncovered,
});

export const restoreOptions = z.strictObject({
  dryRun: z.boolean().optional().describe('Change nothing, and report what would happen'),
  force: z.boolean().optional().describe('Also revert what somebody else has changed since'),
  plan: z
    .string()
    .max(64)
    .optional()
    .describe("The preview's. If it would do anything else by now, the outcome is `changed`"),
});

export const restoreReport = z.object({
  outcome: z.enum(['done', 'conflict', 'nothing', 'changed']),
  plan: z.string().describe('Stands for all that it would do'),
  git: words.describe('What happens to commits and branches'),
  isGitByTime: z.boolean(),
  merged: words,
  turns: list(turnIdentity),
  changes: list(change),
  conflicts: words,
  uncertain: words,
  uncovered,
  gaps: words,
});

export const backgroundProcess = z.object({
  id: z.string(),
  command: z.string(),
  running: z.boolean(),
  status: z.string(),
  output: z.string(),
});

export const sentRequest = z.object({
  step: z.int(),
  steps: z.int(),
  failures: words.describe('What the request met. After each but a last one, it was sent again'),
  system: z.string(),
  tools: list(z.object({ name: z.string(), description: z.string(), parameters: z.unknown() })),
  messages: list(
    z.object({
      role: z.enum(['user', 'assistant', 'tool']),
      text: z.string(),
      images: z.int(),
      calls: list(z.object({ name: z.string(), input: z.unknown() })),
      reasoning: z.string().optional(),
    }),
  ),
});

export const timelinePage = z.object({
  records: list(
    z.object({
      sequence: z.int(),
      time: z.iso.datetime(),
      kind: z.string(),
      via: z.string(),
      chat: z.string().optional(),
      name: z.string().optional(),
      damaged: z.boolean().optional(),
      label: z.object({ verb: z.string(), subject: z.string() }).optional().describe('Of a call'),
      event: z.looseObject({ kind: z.string() }).optional().describe('Absent once its chat is deleted'),
    }),
  ),
  next: z.int().optional(),
});

export const verification = z.object({
  ok: z.boolean(),
  records: z.int(),
  last: z.object({ sequence: z.int(), hash: z.string() }),
  publicKey: z.string(),
  problems: words,
  notes: words,
});

const entries = z.array(name).max(1000);

/** The user's settings that the cockpit edits. The rest, which may hold keys, never leaves the file. */
export const editableSettings = z.strictObject({
  mode: mode.optional(),
  sandbox: z.enum(TIERS).optional(),
  allowHosts: entries.optional(),
  allowRead: entries.optional(),
  allowWrite: entries.optional(),
  allowEnv: entries.optional(),
  allowSecrets: entries.optional(),
  rules: z.strictObject({ allow: entries, ask: entries, deny: entries }).partial().optional(),
});

export const version = z
  .string()
  .max(200)
  .optional()
  .describe('As it was read. If it has changed since, the answer is 409');

export const account = z.object({ name: z.string(), role: z.enum(ROLES), workspaces: words, version: z.string() });

export const accountDetails = z.strictObject({
  role: z.enum(ROLES),
  workspaces: entries,
  password: z.string().max(PASSWORD_LENGTH.most),
});

export const chatSecrets = z.object({ hidden: list(z.object({ kind: z.string(), source: z.string() })), uses: words });

export const receipt = z.object({
  sections: list(
    z.object({ heading: z.string(), lines: list(z.object({ code: z.string(), text: z.string() }).partial()) }),
  ),
  markdown: z.string(),
  envelope: z.object({
    payloadType: z.string(),
    payload: z.string(),
    signatures: list(z.object({ keyid: z.string().optional(), sig: z.string() })),
  }),
});
