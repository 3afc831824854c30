import { Refusal } from '../../base/errors.ts';
import { isRecord } from '../../base/json.ts';
import type { CallRequest } from './gate-types.ts';
import { repairArguments } from './repair-arguments.ts';
import { inputSchemaOf } from './tool-schema.ts';
import type { Tool } from './tool.ts';

/** Arguments in which a model explains itself, and which ask for nothing. */
const COMMENTARY = /^(?:description|explanation|reason(?:ing)?|justification|thought|comment|summary|title)$/i;

export interface ValidCall {
  readonly tool: Tool;
  readonly input: unknown;
}

export function validate({ name, input, fault }: CallRequest, tools: ReadonlyMap<string, Tool>): ValidCall {
  const tool = tools.get(name);
  if (!tool) {
    const known = [...tools.keys()].slice(0, 40).join(', ');
    throw new Refusal('unknown_tool', `There is no tool named "${name}". Use one of: ${known}.`);
  }
  if (fault) throw new Refusal('invalid_input', `The call did not run: ${fault}`);

  const schema = inputSchemaOf(tool);
  // Another server's tool gets its arguments as they were written: only it knows what a null or a name means.
  const mended = tool.inputSchema ? input : repairArguments(input ?? {}, schema);
  const parsed = tool.input.safeParse(mended);
  const names = isRecord(schema.properties) ? Object.keys(schema.properties) : [];
  const unknown = tool.inputSchema ? [] : unknownArguments(mended, names);
  if (parsed.success && unknown.length === 0) return { tool, input: parsed.data };

  const problems = [
    ...unknown.map((argument) => `${argument}: no such argument`),
    ...(parsed.error?.issues ?? []).map(
      ({ path, message }) => `${path.join('.') || 'arguments'}: ${message.replace(/^Invalid input: /, '')}`,
    ),
  ].slice(0, 10);
  throw new Refusal(
    'invalid_input',
    `${problems.join('; ')}. Call ${name} again; its arguments are ${names.join(', ')}.`,
  );
}

/** Dropping `cwd`, `append` or `dry_run` in silence would do something other than what was asked. */
function unknownArguments(input: unknown, names: readonly string[]): string[] {
  if (!isRecord(input)) return [];
  const asksNothing = (name: string): boolean => COMMENTARY.test(name) || input[name] === false || input[name] === '';
  return Object.keys(input).filter((name) => !names.includes(name) && !asksNothing(name));
}
