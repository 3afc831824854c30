import { workspaceOption } from '../workspace-option.ts';
import { withCheckout } from '../../../runtime/index.ts';
import { resolveWorkspace } from '../../../runtime/settings.ts';
import { resolveSettings } from '../access-options.ts';
import { receiptOf } from '../../../runtime/receipts/index.ts';
import { receiptMarkdown } from '../../views/receipt.ts';
import { readSmallFile } from '../../../base/small-file.ts';
import { print, printJson } from '../output.ts';
import { oneLine } from '../../../base/terminal-text.ts';
import { differences, openReceipt, signReceipt } from '../../../runtime/receipts/envelope.ts';
import { EXIT, UsageError } from '../../../base/errors.ts';
import type { Command } from 'commander';

const MAX_RECEIPT_BYTES = 256 * 1024 ** 2;

interface Options {
  readonly workspace?: string;
  readonly json?: boolean;
  readonly markdown?: boolean;
  readonly files?: boolean;
}

export function define(command: Command): void {
  command
    .command('show [id]', { isDefault: true })
    .description("Print the receipt of a task or a turn; by default, of the workspace's last turn")
    .option('--markdown', 'word it for a pull request')
    .action(show);
  command
    .command('verify <file>')
    .description('Check a receipt; exits 4 if it was altered')
    .requiredOption('--public-key <key>', 'the key that must have signed it')
    .option('--files', "also exit 4 if the workspace's files differ from it")
    .action(verify);
  for (const subcommand of command.commands) subcommand.addOption(workspaceOption()).option('--json', 'print JSON');
}

function show(id: string | undefined, { workspace, markdown }: Options): Promise<void> {
  return withCheckout(resolveSettings({ workspace }), async (checkout) => {
    const receipt = await receiptOf(checkout, id);
    if (markdown) print(receiptMarkdown(receipt));
    else printJson(signReceipt(receipt, checkout.store));
  });
}

function verify(file: string, { workspace, publicKey, files, json }: Options & { readonly publicKey: string }): void {
  const text = readSmallFile(file, MAX_RECEIPT_BYTES)?.text;
  if (text === undefined) throw new UsageError(`there is no file ${file}`, 'check the path');
  const receipt = openReceipt(text, publicKey);
  const problems = receipt
    ? files
      ? differences(receipt, resolveWorkspace(workspace))
      : []
    : ['it was altered, another key signed it, or it is no receipt'];
  if (problems.length > 0) process.exitCode = EXIT.found;
  if (json) return printJson({ ok: problems.length === 0, problems, receipt });
  if (!receipt || problems.length > 0) {
    return print(['The receipt does not hold:', ...problems.map((problem) => `  ${oneLine(problem)}`)].join('\n'));
  }
  print(
    `That key signed this receipt${files ? ', and the files that it gives a hash for are as it says' : ''}.\n\n${receiptMarkdown(receipt)}`,
  );
}
