import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { LiveSettings } from '../../src/config/live-settings.ts';
import { askNobody } from '../../src/protocol/questions.ts';
import { Runtime } from '../../src/runtime/index.ts';
import { openGate } from '../../src/runtime/open-gate.ts';
import { commandOptions, confine } from '../../src/security/sandbox/confine.ts';
import { safe } from '../../src/security/secrets/compose.ts';
import { localActor } from '../../src/store/local-actor.ts';
import { runIn } from '../../test/security/sandbox/table/paddock.ts';
import { GIT_IDENTITY, type Place, makeFolder, prepare, writeFiles } from '../../test/security/sandbox/table/site.ts';
import { interleave, median, printTable, summary } from '../measure.ts';
import { CODEX_VARIABLES, underBubblewrap, underCodex } from './peers.ts';
import { openStarter } from './starter.ts';

const ROUNDS = 60;
const FILES_A_FOLDER = 50;
const TRUE = ['/bin/bash', '-c', 'true'];

async function makeProject(root: string, folders: number): Promise<Place> {
  const [workspace, home] = [path.join(root, 'workspace'), path.join(root, 'home')];
  writeFiles(root, { 'home/.gitconfig': GIT_IDENTITY, 'workspace/AGENTS.md': 'Be brief.\n' });
  for (let folder = 0; folder < folders; folder++) {
    const names = Array.from({ length: FILES_A_FOLDER }, (_, file) => `package-${folder}/${file}.ts`);
    writeFiles(workspace, Object.fromEntries(names.map((name) => [name, ''])));
  }
  const place = { workspace, env: { PATH: '/usr/bin:/bin', HOME: home, SHELL: '/bin/bash' } };
  await prepare(place, 'git init -q');
  // The guards look again at whatever changed a moment ago.
  await sleep(3000);
  return place;
}

async function openChat({ workspace, env }: Place, tier: 'full' | 'basic') {
  const runtime = new Runtime(env);
  const checkout = runtime.checkout(new LiveSettings(workspace, { sandbox: tier }, env));
  const chat = runtime.store.chats.create({ workspace });
  const gate = await openGate(checkout, {
    settings: checkout.settings,
    chat,
    rememberHashes: true,
    onNotice: () => {},
  });
  const { sandbox } = await confine(commandOptions(checkout.settings.last));
  gate.beginTurn(safe`benchmark`);
  const options = { actor: localActor(), ask: askNobody, signal: new AbortController().signal };
  const request = { id: 'call', name: 'run_command', input: { command: 'true' } };
  return {
    throughGate: async () => assert.equal((await gate.call(request, options)).data?.exit_code, 0),
    confined: async () => assert.equal((await runIn(sandbox, 'true')).code, 0),
    close: () => Promise.all([gate.close(), sandbox.close()]).finally(() => runtime.close()),
  };
}

/** What one `bash -c true` costs, from its request to its result, after the chat's first command. */
export async function printCost(folders: number): Promise<void> {
  const root = makeFolder();
  try {
    const place = await makeProject(root, folders);
    const [full, basic] = [await openChat(place, 'full'), await openChat(place, 'basic')];
    const starter = openStarter({ ...place, env: { ...place.env, ...CODEX_VARIABLES } });
    const contenders = {
      'No sandbox': () => starter.start(TRUE),
      bubblewrap: () => starter.start(underBubblewrap(place, TRUE)),
      'Full tier': full.confined,
      'Full tier, through the gate': full.throughGate,
      'Basic tier': basic.confined,
      'Basic tier, through the gate': basic.throughGate,
      Codex: () => starter.start(underCodex(TRUE)),
    };
    await interleave(3, contenders);
    const times = await interleave(ROUNDS, contenders);
    starter.close();
    await Promise.all([full.close(), basic.close()]);
    const ratio = (own: number[], other: number[]): string => (median(own) / median(other)).toFixed(2);
    printTable([
      [`${folders * FILES_A_FOLDER} files in ${folders} folders`, 'ms', '× bubblewrap', '× Codex'],
      ...Object.entries(times).map(([name, own]) => [
        name,
        summary(own),
        ratio(own, times.bubblewrap),
        ratio(own, times.Codex),
      ]),
    ]);
  } finally {
    fs.rmSync(root, { recursive: true, force: true });
  }
}
