import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import { writeFileAtomically } from '../../src/base/atomic-file.ts';
import { NO_GRANTS } from '../../src/config/access.ts';
import { findFolders } from '../../src/config/folders.ts';
import { createWorkspace } from '../../src/security/files/index.ts';
import type { ToolContext } from '../../src/security/gate/tool-context.ts';
import { MAX_RESULT_BYTES } from '../../src/security/gate/tool.ts';
import { createProtection } from '../../src/security/protection/index.ts';
import { createRedactor } from '../../src/security/secrets/index.ts';
import { editFile } from '../../src/tools/edit-file.ts';
import { readFile } from '../../src/tools/read-file.ts';
import { search } from '../../src/tools/search.ts';
import { interleave, median, printTable, summary } from '../measure.ts';

const FILES = 50_000;
const SOURCE = Array.from({ length: 40 }, (_, line) => `export const value${line} = compute(${line}, 'text');\n`).join(
  '',
);

const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'paddock-bench-')));
const scope = { workspace: root, folders: findFolders(process.env), grants: NO_GRANTS };
const classifier = createProtection(scope, { quarantine: path.join(root, 'quarantine') });
const context = {
  scope,
  workspace: createWorkspace({ scope, classifier, rememberHashes: true }),
  redactor: createRedactor(),
  maxBytes: MAX_RESULT_BYTES,
  signal: new AbortController().signal,
} as ToolContext;

function makeTree(): void {
  for (let index = 0; index < FILES; index++) {
    const folder = path.join(root, `package${index % 500}`);
    if (index < 500) fs.mkdirSync(folder);
    fs.writeFileSync(path.join(folder, `${index}.ts`), index % 2500 === 0 ? `${SOURCE}// needle\n` : SOURCE);
  }
}

async function ripgrepAlone(pattern: string): Promise<void> {
  const child = spawn(rgPath, ['--line-number', pattern, '.'], { cwd: root });
  child.stdout.resume();
  await once(child, 'close');
}

async function compare(name: string, rounds: number, tool: () => unknown, floor: () => unknown): Promise<string[]> {
  const times = await interleave(rounds, { tool, floor });
  return [name, summary(times.tool, 2), summary(times.floor, 2), (median(times.tool) / median(times.floor)).toFixed(2)];
}

try {
  makeTree();
  const [small, plain] = ['package1/1.ts', path.join(root, 'package2/2.ts')];
  let spaces = '';
  const edit = (): unknown =>
    editFile.execute({ path: small, old_text: `value7 ${spaces}=`, new_text: `value7 ${(spaces += ' ')}=` }, context);
  const searching = (name: string, pattern: string): Promise<string[]> =>
    compare(
      `Search, ${name} / ripgrep`,
      15,
      () => search.execute({ pattern }, context),
      () => ripgrepAlone(pattern),
    );
  printTable([
    ['Tool / floor', 'Tool, ms', 'Floor, ms', 'Ratio'],
    await compare(
      'Read / bare read',
      500,
      () => readFile.execute({ path: small }, context),
      () => fs.readFileSync(plain),
    ),
    await compare('Edit / durable replace', 300, edit, () => writeFileAtomically(plain, SOURCE)),
    await searching('no match', 'absent'),
    await searching('20 matches', 'needle'),
    await searching('a match in every file', 'value7 '),
  ]);
} finally {
  fs.rmSync(root, { recursive: true, force: true });
}
