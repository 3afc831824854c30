import { serveEditor } from '../../acp/server.ts';
import { resolveSettings } from '../access-options.ts';
import { interruptSignal } from '../interrupt.ts';
import { UsageError } from '../../../base/errors.ts';
import { type ChatOptions, addChatOptions, limitsOf } from '../chat-options.ts';
import type { Command } from 'commander';

export function define(command: Command): void {
  addChatOptions(command).action(async (options: ChatOptions) => {
    if (options.continue || options.resume) {
      throw new UsageError('the editor chooses the chat', 'leave out --continue and --resume');
    }
    // A wrong flag or setting shows at once, and not at the editor's first request.
    resolveSettings(options);
    await serveEditor(
      { settingsFor: (workspace) => resolveSettings({ ...options, workspace }), limits: limitsOf(options) },
      interruptSignal(),
    );
  });
}
