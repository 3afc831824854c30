import { spawnSync } from 'node:child_process';
import { expect, onTestFinished, vi } from 'vitest';
import { askNobody } from '../../../src/protocol/questions.ts';
import { openGate } from '../../../src/runtime/open-gate.ts';
import { textOf } from '../../../src/security/gate/present.ts';
import { safe } from '../../../src/security/secrets/compose.ts';
import { openCheckout } from '../../support/agent.ts';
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
  const { checkout } = openCheckout(scratch, flags);
  const chat = checkout.store.chats.create({ workspace: scratch.workspace });
  const gate = await openGate(checkout, {
    settings: checkout.settings,
    chat,
    rememberHashes: true,
    onNotice: () => {},
  });
  onTestFinished(() => gate.close());
  gate.beginTurn(safe`test`);
  const defaults = { actor: { via: 'cli', name: 'test' }, ask: askNobody, signal: new AbortController().signal };
  const call = async (name, input, options = {}) => {
    const { record, data } = await gate.call({ id: 'call', name, input }, { ...defaults, ...options });
    return { ...record, data, text: textOf(record) };
  };
  return { gate, call, run: (command, more = {}, options = {}) => call('run_command', { command, ...more }, options) };
}

export const APPROVING = { ask: async () => ({ choice: 'once' }) };
