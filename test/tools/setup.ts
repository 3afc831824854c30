import { createHash } from 'node:crypto';
import { Refusal } from '../../src/base/errors.ts';
import { createWorkspace } from '../../src/security/files/index.ts';
import { textOf } from '../../src/security/gate/present.ts';
import { MAX_RESULT_BYTES } from '../../src/security/gate/tool.ts';
import { createProtection } from '../../src/security/protection/index.ts';
import { createRedactor } from '../../src/security/secrets/index.ts';
import { deleteFile } from '../../src/tools/delete-file.ts';
import { editFile } from '../../src/tools/edit-file.ts';
import { listFiles } from '../../src/tools/list-files.ts';
import { moveFile } from '../../src/tools/move-file.ts';
import { readFile } from '../../src/tools/read-file.ts';
import { search } from '../../src/tools/search.ts';
import { writeFile } from '../../src/tools/write-file.ts';
import { Scratch } from '../support/scratch.ts';

/** The file tools on the real guards. Every call gives `code`, which is `ok` or that of the refusal. */
export function toolsOn(scratch, { scope = scratch.scope(), maxBytes = MAX_RESULT_BYTES, key, ...options } = {}) {
  const classifier = createProtection(scope, { quarantine: scratch.outside });
  const context = {
    scope,
    workspace: createWorkspace({ scope, classifier, rememberHashes: true, ...options }),
    redactor: createRedactor({ key }),
    maxBytes,
    signal: new AbortController().signal,
  };
  const call = async (tool, input) => {
    try {
      const output = await tool.execute(tool.input.parse(input), context);
      tool.output.parse(output.data);
      const { notes, ...rest } = output;
      return { code: 'ok', ...rest, text: textOf({ code: 'ok', output: output.text, notes }) };
    } catch (error) {
      if (error instanceof Refusal) return { code: error.code, text: error.message };
      throw error;
    }
  };
  return {
    scratch,
    context,
    read: (path, more?) => call(readFile, { path, ...more }),
    list: (input = {}) => call(listFiles, input),
    search: (pattern, more?) => call(search, { pattern, ...more }),
    write: (path, content = 'x', more?) => call(writeFile, { path, content, ...more }),
    edit: (path, old_text, new_text, more?) => call(editFile, { path, old_text, new_text, ...more }),
    move: (from, to) => call(moveFile, { from, to }),
    remove: (path) => call(deleteFile, { path }),
  };
}

export const toolsWith = (files = {}, options?) => toolsOn(new Scratch(files), options);
export const codesOf = async (...calls) => (await Promise.all(calls)).map(({ code }) => code);
export const latin1 = (text) => Buffer.from(text, 'latin1');

const noise = (seed, length) =>
  createHash('sha512').update(String(seed)).digest('base64').replace(/\W/g, '').slice(0, length);
export const token = (seed = 0) => ['ghp', noise(seed, 36)].join('_');
export const keyLines = Array.from({ length: 8 }, (_, index) => noise(`key${index}`, 64));
const marker = (edge) => `-----${edge} RSA ${'PRIVATE'} KEY-----`;
export const keyFile = [marker('BEGIN'), ...keyLines, marker('END'), ''].join('\n');
