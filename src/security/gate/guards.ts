import { Shares } from './shares.ts';
import { ReachedHosts } from './reached-hosts.ts';
import { type Flag, describeFlag } from '../../protocol/questions.ts';
import { StandIns } from '../stand-ins/index.ts';
import type { Writes } from '../sandbox/sandbox-types.ts';
import { type SettingsSource, liveScope } from '../../config/live-settings.ts';
import type { Refused } from '../../protocol/calls.ts';
import type { Notice } from '../../protocol/events.ts';
import type { ChatEntry, ChatWriter, Store, TimelineEvent } from '../../store/store-types.ts';
import { createWorkspace } from '../files/index.ts';
import { policyOf } from '../policy/policy.ts';
import { commandOptions, confine, protectionOf } from '../sandbox/confine.ts';
import { DevServers } from '../sandbox/dev-servers.ts';
import { createProcesses } from '../sandbox/processes.ts';
import { openRedactor } from '../secrets/open-redactor.ts';
import type { Flags } from '../steering/flags.ts';
import { Approvals } from './approvals.ts';
import { ChatMemory } from './chat-memory.ts';
import type { Checkpointer } from './checkpointer.ts';
import type { Guards, Notify } from './gate-types.ts';
import { Screening } from './screening.ts';
import type { Tool } from './tool.ts';
import { CommandTraffic } from './traffic.ts';

export interface GateOptions {
  /** With the chat's own mode. */
  readonly settings: SettingsSource;
  readonly store: Store;
  readonly flags: Flags;
  /** The caller releases it, after closing the gate. */
  readonly chat: ChatWriter;
  /** The stored entries of a chat that is resumed. */
  readonly entries?: readonly ChatEntry[];
  readonly tools: readonly Tool[];
  readonly openCheckpoints: (writes: Writes | undefined) => Checkpointer;
  /** Supplies `expected_sha256` from the chat's own reads and writes. For the agent; MCP clients pass their own. */
  readonly rememberHashes: boolean;
  readonly onNotice: (notice: Notice) => void;
  /** Hears when a background command or a server has started or ended. */
  readonly onProcesses?: () => void;
}

const MAX_FLAGS_RECORDED = 20;
export const SANDBOX = { via: 'sandbox', name: 'Paddock' } as const;

interface Listeners {
  readonly onRefusal: (refused: Refused) => void;
  readonly onBackground: (count: number) => void;
}

/** Builds one chat's guards, and ties them to each other. */
export async function openGuards(options: GateOptions, listeners: Listeners): Promise<Guards> {
  const { settings, store, flags, rememberHashes, entries = [] } = options;
  const shares = new Shares();
  const scope = liveScope(settings, (grants) => shares.widen(grants));
  const memory = new ChatMemory(store, options.chat, entries);
  const redactor = openRedactor(settings.current(), store, {
    key: options.chat.placeholderKey,
    remembered: memory.placeholders,
    onRecord: (record) => memory.notePlaceholder(record),
  });
  const notify: Notify = (kind, message) => options.onNotice({ kind, message: redactor.text(message) });
  const shared = { settings, scope, store, memory, redactor, notify, chat: options.chat.id };
  // A rule that cannot be read stops the start, and not each call.
  policyOf(settings.last);
  const approvals = new Approvals(shared, flags);
  const traffic = new CommandTraffic(approvals, listeners.onRefusal);
  const record = (event: TimelineEvent): void => store.timeline.append(SANDBOX, event, options.chat.id);
  const reached = new ReachedHosts((host) => record({ kind: 'host', host: redactor.text(host) }));
  const standIns = new StandIns({
    scope,
    store: () => store,
    environment: settings.last.environment,
    exempt: settings.last.secrets.exempt,
    granted: () => traffic.secrets,
    // In a task's files the stand-in is the value, and an edit must not put the real one there.
    onSecret: ({ standIn, raw, kind, file }) => redactor.learnStandIn(scope.task && file ? raw : standIn, raw, kind),
    onUse: (use) => record({ kind: 'secret', ...use }),
  });
  const protection = protectionOf(scope, ({ secretFiles }) => {
    redactor.learnFiles(secretFiles);
    standIns.update(secretFiles);
  });
  const { network, sandbox } = await confine({
    ...commandOptions(settings.last),
    publish: settings.last.publish,
    keepsCaches: true,
    scope,
    protection,
    standIns,
    authorize: (destination) => traffic.authorize(destination).then(() => reached.note(destination)),
    onNotice: (message) => notify('sandbox', message),
  });
  const servers = new DevServers(sandbox.servers, (news) => {
    for (const message of news) notify('server', message);
    options.onProcesses?.();
  });
  await servers.publish(settings.last.publish).catch(async (error: unknown) => {
    servers.close();
    await sandbox.close();
    throw error;
  });
  const onRaised = (raised: readonly Flag[]): void => {
    record({ kind: 'flag', flags: raised.slice(0, MAX_FLAGS_RECORDED).map(describeFlag) });
    if (settings.last.mode === 'bypass') return;
    traffic.forgetApprovals();
    network.dropConnections();
  };
  const screening = new Screening({ redactor, notify, flags, onRaised });
  const workspace = createWorkspace({
    scope,
    classifier: protection,
    temporary: sandbox.temporary,
    rememberHashes,
    knownHashes: memory.hashes,
    onHash: (file, hash) => memory.noteHash(file, hash),
  });
  const checkpoints = options.openCheckpoints(sandbox.writes);
  const onRunningChange = (count: number): void => {
    listeners.onBackground(count);
    if (count > 0) return;
    traffic.backgroundEnded();
    checkpoints.backgroundEnded();
  };
  const processes = createProcesses({ sandbox, servers, redactor, onRunningChange });
  return {
    ...shared,
    approvals,
    traffic,
    reached,
    shares,
    protection,
    sandbox,
    standIns,
    network,
    screening,
    workspace,
    checkpoints,
    processes,
    servers,
  };
}
