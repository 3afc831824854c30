// A subagent is a chat with a fresh conversation, inside its parent's turn and behind its parent's guards.
import type { Job } from '../tools/delegate.ts';
import { shorten } from '../base/wording.ts';
import { ownPathOf } from '../config/access.ts';
import { namesOfTool } from '../extensions/claude-tools.ts';
import { joinRedacted, safe } from '../security/secrets/compose.ts';
import { isBrief, toolDefinitions } from './prompt.ts';
import { type Turn, runLoop } from './loop.ts';
import type { ToolContext } from '../security/gate/tool-context.ts';
import type { Tool, ToolOutput } from '../security/gate/tool.ts';
import type { Store } from '../store/store-types.ts';
import { Setup } from './setup.ts';
import type { Model } from '../models/model-types.ts';
import type { Emit } from '../protocol/events.ts';
import { Dialogue } from './dialogue.ts';
import type { Definition } from '../extensions/markdown/discover.ts';
import { DELEGATE } from '../tools/delegate.ts';
import { Conversation } from './conversation.ts';
import { randomUUID } from 'node:crypto';

const ROLE = safe`You are a subagent. Another agent gave you this job, and reads only your last reply, so put all that it needs there.`;
const TITLE_LENGTH = 80;

export interface Family {
  /** The parent's running turn. Its ceilings and its tally are the family's. */
  readonly turn: Turn;
  readonly setup: Setup;
  readonly store: Store;
  readonly parent: string;
  /** Gives nothing where the name means the parent's own model. */
  readonly connect: (name: string) => Promise<Model | undefined>;
}

export async function runSubagent(
  { prompt, agent }: Job,
  { callId }: ToolContext,
  family: Family,
): Promise<ToolOutput> {
  const { turn, setup, store, parent } = family;
  const { redactor, scope } = turn.gate;
  const definition = agent ? setup.subagent(agent) : undefined;
  const own = typeof definition?.fields.model === 'string' ? await family.connect(definition.fields.model) : undefined;
  const model = own ?? turn.dialogue.model;
  const text = redactor.text(prompt);
  const chat = store.chats.create({
    workspace: ownPathOf(scope),
    parent,
    owner: store.chats.get(parent)?.owner,
    title: shorten(text, TITLE_LENGTH),
  });
  try {
    const gate = turn.gate.branch(chat.id, toolsFor(definition, turn.gate.tools));
    const conversation = new Conversation([], (entry) => gate.commit(() => chat.append(entry)));
    const system = setup.prompt(model, joinRedacted([ROLE, ...(definition ? [setup.textOf(definition)] : [])], '\n\n'));
    const terms = { id: randomUUID(), sandbox: gate.confinement.tier, mode: gate.mode };
    conversation.add({ kind: 'system', body: { text: system } });
    conversation.add({ kind: 'turn', body: terms });
    conversation.add({ kind: 'message', body: { role: 'user', text } });
    store.timeline.append(
      turn.callOptions.actor,
      {
        kind: 'prompt',
        text,
        workspace: ownPathOf(scope),
        turn: { ...terms, model: redactor.text(model.name), grants: [] },
      },
      chat.id,
    );

    const tools = redactor.value(toolDefinitions(gate.tools, isBrief(model)));
    const dialogue = new Dialogue({ model, conversation, system, tools, cacheKey: chat.id, redactor });
    const emit: Emit = (event) => turn.emit({ type: 'subagent', id: redactor.text(callId), chat: chat.id, event });
    await runLoop({
      ...turn,
      gate,
      dialogue,
      emit,
      searched: new Set(),
      shown: [],
      until: false,
      takeMessages: async () => {},
      beforeEnd: undefined,
    });
    const replies = conversation.messages.filter(({ role }) => role === 'assistant');
    return { text: replies.at(-1)?.text ?? '', notes: [`Subagent's chat: ${chat.id}`] };
  } finally {
    chat.release();
    await own?.close();
  }
}

function toolsFor(definition: Definition | undefined, all: readonly Tool[]): Tool[] {
  const { tools: wanted, disallowedTools: unwanted, permissionMode } = definition?.fields ?? {};
  const names = (list: unknown): string[] =>
    [list]
      .flat()
      .join(',')
      .replace(/\([^)]*\)/g, '')
      .split(/[\s,]+/)
      .filter(Boolean);
  const isIn = (list: unknown, { name }: Tool): boolean =>
    names(list).some(
      (entry) =>
        entry === '*' ||
        namesOfTool(name).some((each) => each.toLowerCase() === entry.toLowerCase()) ||
        (entry.startsWith('mcp__') && name.startsWith(`${entry.replace(/__\*$/, '')}__`)),
    );
  return all.filter(
    (tool) =>
      tool.name !== DELEGATE.name &&
      (!wanted || isIn(wanted, tool)) &&
      !isIn(unwanted, tool) &&
      (permissionMode !== 'plan' || tool.readOnly),
  );
}
