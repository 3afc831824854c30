import fs from 'node:fs';
import path from 'node:path';
import type { StructuredPatch } from 'diff';
import { readAt, withDescriptor } from '../../../base/descriptors.ts';
import { PaddockError, UsageError, messageOf } from '../../../base/errors.ts';
import { readSmallFile } from '../../../base/small-file.ts';
import { readUpTo } from '../../../base/streams.ts';
import { decodeText } from '../../../base/text.ts';
import { formatBytes } from '../../../base/wording.ts';
import type { Source } from '../../../runtime/findings.ts';

const MAX_BYTES = 256 * 1024 * 1024;
/** As much as git reads to tell text from binary data. */
const SNIFFED_BYTES = 8000;
/** Exports leave a few in text. */
const STRAY_NULS = 3;

/** Gives nothing for a binary file. */
export function readFile(file: string): Source | undefined {
  if (fs.statSync(file).isFile() && isBinary(file)) return undefined;
  const text = readSmallFile(file, MAX_BYTES)?.text;
  if (text === undefined) throw new PaddockError('not_found', 'it has been removed');
  return { path: file, text };
}

function isBinary(file: string): boolean {
  const start = withDescriptor(file, 'r', (descriptor) => readAt(descriptor, 0, SNIFFED_BYTES));
  return decodeText(start).split('\0').length - 1 > STRAY_NULS;
}

export async function readStandardInput(): Promise<string> {
  const { body, whole } = await readUpTo(process.stdin, MAX_BYTES);
  if (!whole) {
    const hint = 'scan it in parts, or filter it with `paddock redact`';
    throw new PaddockError('too_large', `standard input is larger than ${formatBytes(MAX_BYTES)}`, { hint });
  }
  return decodeText(body);
}

/** The new side of each hunk. Only added lines count, so a commit that removes a secret passes. */
export async function additionsIn(diff: string): Promise<Source[]> {
  return (await parsed(diff)).flatMap(({ newFileName = '', hunks }) =>
    hunks.map(({ newStart, lines }) => {
      const kept = lines.filter((line) => !/^[-\\]/.test(line));
      return {
        path: path.normalize(newFileName.replace(/^b\//, '')),
        text: kept.map((line) => line.slice(1)).join('\n'),
        lineInFile: (line) => (kept[line - 1]?.startsWith('+') ? newStart + line - 1 : undefined),
      };
    }),
  );
}

async function parsed(diff: string): Promise<StructuredPatch[]> {
  const { parsePatch } = await import('diff');
  const hint = 'pipe in the output of `git diff --cached --no-color --no-ext-diff`';
  // The parser passes over what it does not know, and a hook would then accept anything.
  if (diff.trim() !== '' && !/^(?:diff --git |@@ -)/m.test(diff)) {
    throw new UsageError('standard input is not a unified diff', hint);
  }
  try {
    return parsePatch(diff);
  } catch (error) {
    throw new UsageError(`the diff is malformed: ${messageOf(error)}`, hint);
  }
}
