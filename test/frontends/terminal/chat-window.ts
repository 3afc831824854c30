import { onTestFinished } from 'vitest';
import { chunk, eventStream, startModelServer } from '../../support/model-server.ts';
import { CLI } from '../../support/scratch.ts';
import { KEY, TerminalWindow } from '../../support/terminal-window.ts';

export const EMPTY_EDITOR = 'Describe a task';

/** Ends a script whose last output matters: once a program is gone, the pty drops what a busy test has not read. */
export const STAY = 'echo "Ended with $code."; read';

export class ChatWindow extends TerminalWindow {
  /** Waits until the editor is back and nothing runs. */
  idle(): Promise<void> {
    return this.until(() => /^ {2}(plan|edit|auto|bypass) · /m.test(this.screen) && !this.screen.includes('esc stops'));
  }

  /** Submits a line, and waits for one more `answer` than the window has shown so far, and then for rest. */
  async send(line: string, answer = 'Done after'): Promise<void> {
    await this.begin(line, answer);
    await this.idle();
  }

  async begin(line: string, answer: string): Promise<void> {
    await this.press([line, KEY.enter], answer);
  }

  async press(keys: string[], answer: string): Promise<void> {
    const before = this.count(answer);
    this.type(...keys);
    await this.until(() => this.count(answer) > before, answer);
  }

  count(text: string): number {
    return this.text.split(text).length - 1;
  }

  /** The exit code of a script that ends in `STAY`. */
  async scriptEnded(): Promise<number> {
    const ending = /Ended with (\d+)\./;
    await this.shows(ending);
    return Number(ending.exec(this.screen)[1]);
  }

  async leave(): Promise<number> {
    this.type(KEY.ctrlD);
    return (await this.exited).exitCode;
  }
}

export function openWindow(scratch, argv, { env = {}, ...size } = {}) {
  const window = new ChatWindow(argv, { cwd: scratch.workspace, env: { ...scratch.env, ...env }, ...size });
  // The scratch folder goes next, and nothing may still write to it.
  onTestFinished(async () => {
    window.close();
    await window.exited;
  });
  return window;
}

export function startPaddock(scratch, args, options?) {
  return openWindow(scratch, [process.execPath, CLI, ...args], options);
}

/** A chat at rest, against a scripted model. */
export async function openChatWindow(scratch, steps = [], { flags = [], ...options } = {}) {
  const server = await startModelServer(steps);
  const window = startPaddock(scratch, [...server.flags, ...flags], options);
  await window.idle();
  return { window, server, requests: server.requests };
}

/** A step whose reply the test writes piece by piece. */
export function heldReply() {
  let begin;
  const begun = new Promise((resolve) => (begin = resolve));
  return {
    step(_body, response) {
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      begin(response);
    },
    write: async (content) => (await begun).write(eventStream(chunk({ content }))),
    end: async () => (await begun).end(eventStream(chunk({}, 'stop'), '[DONE]')),
    breakOff: async () => (await begun).destroy(),
  };
}

export function lastMessage(requests): string {
  return JSON.stringify(requests.at(-1).messages.at(-1).content);
}
