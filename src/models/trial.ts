import { messageOf, systemCode } from '../base/errors.ts';
import type { JsonObject } from '../base/json.ts';
import { storedAsRedacted } from '../security/secrets/compose.ts';
import { textIn } from './loose-json.ts';
import type { Message, Model, Reply, ToolDefinition } from './model-types.ts';

export interface TrialResult {
  readonly name: string;
  readonly passed: boolean;
  /** What the model did. */
  readonly detail: string;
  readonly seconds: number;
}

interface Trial {
  readonly name: string;
  readonly messages: readonly Message[];
  readonly passes: (reply: Reply) => boolean;
}

// Every text here is a literal of this file, and no call is run.
const SYSTEM = storedAsRedacted('You are a coding agent. Use the tools to do what the user asks.');
const SOURCE = 'const name = "harbour";\nconst port = 4817;\n';
const MAX_OUTPUT_TOKENS = 2048;

const TOOLS = storedAsRedacted([
  tool('read_file', 'Read a file.', ['path']),
  tool('edit_file', 'Replace old_text, which must match exactly, with new_text.', ['path', 'old_text', 'new_text']),
  tool('run_command', 'Run a shell command.', ['command']),
]);

const TRIALS: readonly Trial[] = [
  {
    name: 'reads a file',
    messages: [user('Read the file src/config.js.')],
    passes: (reply) => calls(reply, 'read_file', ({ path }) => textIn(path).endsWith('src/config.js')),
  },
  {
    name: 'runs a command',
    messages: [user('Run the command: npm test')],
    passes: (reply) => calls(reply, 'run_command', ({ command }) => textIn(command).includes('npm test')),
  },
  {
    name: "answers from a tool's result",
    messages: afterReading('Which port does src/config.js set?'),
    passes: (reply) => reply.calls.length === 0 && reply.text.includes('4817'),
  },
  {
    name: 'makes an exact edit',
    messages: afterReading('In src/config.js, change the name from "harbour" to "meadow".'),
    passes: (reply) =>
      calls(reply, 'edit_file', (input) => {
        const edited = SOURCE.replace(textIn(input.old_text), () => textIn(input.new_text));
        return edited.trim() === SOURCE.replace('harbour', 'meadow').trim();
      }),
  },
];

/** Asks the model for the four things that every task needs. */
export async function* tryModel(model: Model, signal: AbortSignal): AsyncGenerator<TrialResult> {
  const maxOutputTokens = Math.min(model.maxOutputTokens, MAX_OUTPUT_TOKENS);
  for (const { name, messages, passes } of TRIALS) {
    const started = performance.now();
    const request = { system: SYSTEM, tools: TOOLS, messages, maxOutputTokens, cacheKey: 'check' };
    const outcome = await model
      .reply({ ...request, toolChoice: 'auto' }, () => {}, signal)
      .then(
        (reply) => ({ passed: passes(reply), detail: describe(reply) }),
        (error: unknown) => {
          // A server answers so when it cannot parse what the model wrote. Any other failure is not the model's.
          if (systemCode(error) !== 'model_unavailable') throw error;
          return { passed: false, detail: messageOf(error) };
        },
      );
    yield { name, ...outcome, seconds: Math.round((performance.now() - started) / 100) / 10 };
  }
}

function tool(name: string, description: string, required: readonly string[]): ToolDefinition {
  const properties = Object.fromEntries(required.map((property) => [property, { type: 'string' }]));
  return { name, description, parameters: { type: 'object', properties, required } };
}

function user(text: string): Message {
  return { role: 'user', text: storedAsRedacted(text) };
}

function afterReading(task: string): Message[] {
  const call = storedAsRedacted({ id: 'check0001', name: 'read_file', input: { path: 'src/config.js' } });
  return [
    user(task),
    { role: 'assistant', text: storedAsRedacted(''), calls: [call] },
    { role: 'tool', callId: call.id, name: call.name, ok: true, text: storedAsRedacted(SOURCE) },
  ];
}

function calls(reply: Reply, name: string, isRight: (input: JsonObject) => boolean): boolean {
  return reply.calls.some((call) => call.name === name && isRight(call.input));
}

function describe({ calls: [call], text }: Reply): string {
  const what = call
    ? `called ${call.name} ${call.fault ?? JSON.stringify(call.input)}`
    : `said ${JSON.stringify(text)}`;
  return what.length > 160 ? `${what.slice(0, 160)}…` : what;
}
