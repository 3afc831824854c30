import type { CallToolResult } from '@modelcontextprotocol/server';
import { messageOf } from '../../base/errors.ts';
import { oneLine } from '../../base/terminal-text.ts';
import type { Ask } from '../../protocol/questions.ts';
import { errorResult } from '../../relay/forwarding-server.ts';
import type { PlainCall } from '../../relay/protocol.ts';
import type { Checkout } from '../../runtime/checkout.ts';
import { describeCall } from '../../runtime/history.ts';
import type { ToolHost } from '../../runtime/tool-host.ts';
import { mcpResult } from '../mcp/results.ts';

const MAX_SHOWN_LENGTH = 100;

/** The person at the device. */
export interface Owner {
  tell(message: string): void;
  askFor(who: string): Ask;
}

export interface Caller {
  readonly grant: string;
  readonly name: string;
}

/** Each client has a gate of its own, so its processes and remembered answers are its alone, and end with it. */
export class Sessions {
  readonly #checkout: Checkout;
  readonly #owner: Owner;
  readonly #hosts = new Map<string, Promise<ToolHost>>();
  readonly #ending = new Set<Promise<void>>();

  constructor(checkout: Checkout, owner: Owner) {
    this.#checkout = checkout;
    this.#owner = owner;
  }

  get grants(): string[] {
    return [...this.#hosts.keys()];
  }

  get hasBackgroundWork(): boolean {
    return [...this.#checkout.hosts].some((host) => host.hasBackgroundWork);
  }

  async call(caller: Caller, call: PlainCall, signal: AbortSignal): Promise<CallToolResult> {
    if (signal.aborted) return errorResult('interrupted: The call was stopped before it began.');
    const host = await this.#hostFor(caller).catch((error: unknown) => {
      this.#hosts.delete(caller.grant);
      this.#owner.tell(`error: ${messageOf(error)}`);
    });
    if (!host) {
      return errorResult('failed: The device could not start its guards, so nothing ran. Its terminal says why.');
    }
    const { redactor } = host;
    const actor = { via: 'relay', name: redactor.text(`${caller.name} [${caller.grant}]`) } as const;
    const result = await host.call(call, { actor, signal, ask: this.#owner.askFor(caller.name) });
    const shown = redactor.text(`${call.name} ${describeCall(call).subject}`).slice(0, MAX_SHOWN_LENGTH);
    this.#owner.tell(oneLine(`${caller.name}: ${shown} (${result.record.code})`));
    return mcpResult(result);
  }

  /** Stops the client's calls and every process that they started. */
  end(grant: string): void {
    const host = this.#hosts.get(grant);
    this.#hosts.delete(grant);
    if (!host) return;
    const ending = host
      .then((opened) => opened.close())
      .catch((error: unknown) => this.#owner.tell(`error: ${messageOf(error)}`))
      .finally(() => this.#ending.delete(ending));
    this.#ending.add(ending);
  }

  async close(): Promise<void> {
    for (const grant of this.grants) this.end(grant);
    await Promise.all(this.#ending);
  }

  #hostFor({ grant, name }: Caller): Promise<ToolHost> {
    const host =
      this.#hosts.get(grant) ??
      this.#checkout.openToolHost({
        title: `Relay calls from ${name}`,
        onNotice: ({ kind, message }) => this.#owner.tell(`${kind}: ${message}`),
      });
    this.#hosts.set(grant, host);
    return host;
  }
}
