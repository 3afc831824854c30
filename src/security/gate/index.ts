import type { Settings } from '../../config/settings.ts';
import type { Notice } from '../../protocol/events.ts';
import type { ChatEntry, ChatWriter, Store } from '../../store/store-types.ts';
import { openCheckpoints } from '../../undo/index.ts';
import { createWorkspace } from '../files/index.ts';
import { createProcesses } from '../sandbox/processes.ts';
import { Approvals } from './approvals.ts';
import { ChatMemory } from './chat-memory.ts';
import type { Notify } from './gate-types.ts';
import { Gate } from './gate.ts';
import { openGuards, openRedactor } from './guards.ts';
import { Screening } from './screening.ts';
import { CommandTraffic } from './traffic.ts';

export type { Gate };

export interface GateOptions {
  readonly settings: Settings;
  readonly store: Store;
  /** The caller releases it, after closing the gate. */
  readonly chat: ChatWriter;
  /** The stored entries of a chat that is resumed. */
  readonly entries?: readonly ChatEntry[];
  /** Supplies `expected_sha256` from the chat's own reads and writes. For the agent; MCP clients pass their own. */
  readonly rememberHashes: boolean;
  readonly onNotice: (notice: Notice) => void;
}

/** Builds one chat's guards, and the gate that every tool call of that chat passes. */
export async function openGate({
  settings,
  store,
  chat,
  entries = [],
  rememberHashes,
  onNotice,
}: GateOptions): Promise<Gate> {
  const { scope, environment } = settings;
  const memory = new ChatMemory(store, chat, entries);
  const redactor = openRedactor(settings, store, {
    key: chat.placeholderKey,
    remembered: memory.placeholders,
    onRecord: (record) => memory.notePlaceholder(record),
  });
  const notify: Notify = (kind, message) => onNotice({ kind, message: redactor.text(message) });
  const approvals = new Approvals(settings, store, redactor, chat.id);
  const traffic = new CommandTraffic(approvals);
  const { protection, network, sandbox } = await openGuards({
    settings,
    authorize: (destination) => traffic.authorize(destination),
    onNotice: (message) => notify('sandbox', message),
    onSensitivePaths: ({ secretFiles }) => redactor.learnFiles(secretFiles),
  });
  const screening = new Screening({
    redactor,
    notify,
    flags: approvals.flags,
    onRaised() {
      if (approvals.mode === 'bypass') return;
      traffic.forgetApprovals();
      network.dropConnections();
    },
  });
  const workspace = createWorkspace({
    scope,
    classifier: protection,
    rememberHashes,
    knownHashes: memory.hashes,
    onHash: (file, hash) => memory.noteHash(file, hash),
  });
  const checkpoints = openCheckpoints({
    scope,
    environment,
    sealer: store.sealer,
    holdsSecret: (text, file) => redactor.find(text, file).length > 0,
  });
  const processes = createProcesses({ sandbox, redactor, onRunningChange: (count) => gate.backgroundChanged(count) });
  const gate: Gate = new Gate({
    settings,
    store,
    chat,
    memory,
    redactor,
    notify,
    approvals,
    traffic,
    protection,
    sandbox,
    screening,
    workspace,
    checkpoints,
    processes,
  });
  return gate;
}
