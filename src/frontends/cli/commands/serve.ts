import type { Command } from 'commander';
import { UsageError } from '../../../base/errors.ts';
import { serveOnStdio } from '../../mcp/stdio.ts';
import { type SettingsOptions, addAccessOptions, resolveSettings } from '../access-options.ts';
import { interruptSignal } from '../interrupt.ts';
import { inform } from '../output.ts';

interface ServeOptions extends SettingsOptions {
  readonly allowLocalAccess?: boolean;
}

export function define(command: Command): void {
  addAccessOptions(command)
    .option('--allow-local-access', 'agree that the client may read and change files, and run commands, here')
    .action(async ({ allowLocalAccess, ...options }: ServeOptions) => {
      if (!allowLocalAccess) {
        throw new UsageError(
          'serve lets an MCP client change files and run commands on this machine, and that was not allowed',
          'add --allow-local-access; `paddock mcp` prints the configuration for common clients',
        );
      }
      const settings = resolveSettings(options);
      for (const { message } of settings.last.warnings) inform(`warning: ${message}`);
      await serveOnStdio(settings, interruptSignal(), inform);
    });
}
