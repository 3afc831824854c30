import { shorten } from '../../base/wording.ts';
import { makeVisible, oneLine } from '../../base/terminal-text.ts';
import { diffLines } from '../views/diff-lines.ts';
import { type CallItem, type ChatEvent, type Item, Transcript } from '../../protocol/transcript.ts';
import path from 'node:path';
import type * as acp from '@agentclientprotocol/sdk';

const KINDS = { look: 'read', change: 'edit', run: 'execute', other: 'other' } as const;
const SHOWN_WHILE_RUNNING = 4000;
const PROGRESS_MS = 200;

/** Turns a chat's events into the updates that an editor draws. */
export class Updates {
  readonly #workspace: string;
  #transcript = new Transcript();
  #progressAt = 0;
  readonly #subagents = new Map<string, Updates>();

  constructor(workspace: string) {
    this.#workspace = workspace;
  }

  ofEvent(event: ChatEvent): acp.SessionUpdate[] {
    if (event.type === 'start') this.#transcript = new Transcript();
    this.#transcript.apply(event);
    switch (event.type) {
      case 'text':
      case 'reasoning':
      case 'notice':
        return this.ofItem(event);
      case 'tool_call':
        return this.ofItem({ ...event, type: 'call', output: '' });
      case 'subagent': {
        const own = this.#subagents.get(event.chat) ?? new Updates(this.#workspace);
        this.#subagents.set(event.chat, own);
        return event.event.type === 'tool_call' || event.event.type === 'tool_result' ? own.ofEvent(event.event) : [];
      }
      case 'tool_output':
      case 'tool_result': {
        const call = this.#transcript.items.findLast((item) => item.type === 'call' && item.id === event.id);
        // Each update replaces the whole output.
        if (call?.type !== 'call' || (call.code === undefined && performance.now() - this.#progressAt < PROGRESS_MS)) {
          return [];
        }
        this.#progressAt = performance.now();
        return [{ sessionUpdate: 'tool_call_update', ...this.#stateOf(call) }];
      }
      case 'step':
        return [{ sessionUpdate: 'usage_update', used: event.contextTokens, size: event.contextWindow }];
      case 'discard':
        return [said('\n\n*That reply broke off, and starts again.*\n\n')];
      case 'end':
        return event.error && event.reason !== 'error' ? [said(`\n\n${fenced(event.error.message)}`)] : [];
      default:
        return [];
    }
  }

  ofItem(item: Item): acp.SessionUpdate[] {
    switch (item.type) {
      case 'prompt':
        return [{ sessionUpdate: 'user_message_chunk', content: { type: 'text', text: item.text } }];
      case 'text':
        return [said(item.text)];
      case 'reasoning':
        return [{ sessionUpdate: 'agent_thought_chunk', content: { type: 'text', text: item.text } }];
      case 'notice':
        return [said(`\n\n${fenced(`Paddock: ${item.message}`)}\n\n`)];
      case 'call': {
        const { label, input } = item;
        const locations = typeof input.path === 'string' ? [{ path: path.resolve(this.#workspace, input.path) }] : [];
        return [
          {
            sessionUpdate: 'tool_call',
            title: oneLine(shorten(`${label.verb} ${label.subject}`)),
            kind: KINDS[label.kind],
            rawInput: input,
            locations,
            ...this.#stateOf(item),
          },
        ];
      }
      case 'end':
        return [];
    }
  }

  #stateOf({
    id,
    code,
    output,
    diff,
    command,
    notes,
  }: CallItem): Pick<acp.ToolCall, 'toolCallId' | 'status' | 'content'> {
    if (code === undefined) {
      return {
        toolCallId: id,
        status: 'in_progress',
        content: output ? [textContent(output.slice(-SHOWN_WHILE_RUNNING))] : [],
      };
    }
    const diffs = diff ? diffContent(diff, this.#workspace) : [];
    const text = [output.trimEnd(), ...(notes ?? []), command?.status, ...(command?.remarks ?? [])]
      .filter(Boolean)
      .join('\n');
    return {
      toolCallId: id,
      status: code === 'ok' && !command?.hasFailed ? 'completed' : 'failed',
      content: diffs.length > 0 ? diffs : [textContent(text)],
    };
  }
}

function said(text: string): acp.SessionUpdate {
  return { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } };
}

/** An editor reads text as Markdown, in which a link or an image could hide. */
function fenced(text: string): string {
  const fence = '`'.repeat(Math.max(2, ...(text.match(/`{3,}/g) ?? []).map(({ length }) => length)) + 1);
  return `${fence}\n${makeVisible(text.replaceAll('\r\n', '\n'))}\n${fence}`;
}

export function textContent(text: string): acp.ToolCallContent {
  return { type: 'content', content: { type: 'text', text: fenced(text) } };
}

/** One for each hunk, since whole files are neither kept nor redacted for a screen. */
export function diffContent(patch: string, workspace: string): acp.ToolCallContent[] {
  const hunks: { type: 'diff'; path: string; oldText: string; newText: string }[] = [];
  let file = '';
  for (const { kind, text } of diffLines(patch)) {
    const hunk = hunks.at(-1);
    if (kind === 'header') file = /^(?:---|\+\+\+) (?!\/dev\/null)"?(?:[ab]\/)?(.*?)"?\t?$/.exec(text)?.[1] ?? file;
    if (kind === 'hunk') hunks.push({ type: 'diff', path: path.resolve(workspace, file), oldText: '', newText: '' });
    if (hunk && (kind === 'same' || kind === 'removed')) hunk.oldText += `${text}\n`;
    if (hunk && (kind === 'same' || kind === 'added')) hunk.newText += `${text}\n`;
  }
  return hunks;
}
