import { spawnSync } from 'node:child_process';
import { expect, onTestFinished, vi } from 'vitest';
import { loadSettings } from '../../../src/config/settings.ts';
import { askNobody } from '../../../src/protocol/questions.ts';
import { openGate } from '../../../src/security/gate/index.ts';
import { safe } from '../../../src/security/secrets/compose.ts';
import { openStore } from '../../../src/store/index.ts';
import { confine, runIn } from './table/paddock.ts';

export const TIERS = ['full', 'basic'];

/** Holds a lock on the file `held`, in a session of its own, and ignores every polite signal. */
export const STUBBORN = `setsid flock held sh -c 'trap "" TERM INT HUP; touch up; while [ -e up ]; do sleep 0.1; done' &
until [ -e up ]; do sleep 0.02; done`;

export const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 20 });

export function stubbornIsAlive(scratch) {
  expect(scratch.exists('up')).toBe(true);
  return spawnSync('flock', ['-n', scratch.path('held'), 'true']).status !== 0;
}

export async function sandboxOn(scratch, options) {
  const sandbox = await confine(scratch, options);
  onTestFinished(() => sandbox.close());
  return { sandbox, run: (script, request?) => runIn(sandbox, script, request) };
}

/** The tools behind a real gate. `flags` has the form of a settings file. */
export async function toolsOn(scratch, flags) {
  const settings = loadSettings(scratch.workspace, flags, scratch.env);
  const store = await openStore({ folders: scratch.folders, environment: scratch.env });
  const chat = store.chats.create({ workspace: scratch.workspace });
  const gate = await openGate({ settings, store, chat, rememberHashes: true, onNotice: () => {} });
  onTestFinished(() => gate.close().finally(() => store.close()));
  gate.beginTurn(safe`test`);
  const defaults = { actor: { via: 'cli', name: 'test' }, ask: askNobody, signal: new AbortController().signal };
  const call = (name, input, options = {}) => gate.call({ id: 'call', name, input }, { ...defaults, ...options });
  return { gate, call, run: (command, more = {}, options = {}) => call('run_command', { command, ...more }, options) };
}

export const APPROVING = { ask: async () => ({ choice: 'once' }) };
