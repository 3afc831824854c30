import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  type CallToolResult,
  type ClientCapabilities,
  type Implementation,
  Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import manifest from '../../../package.json' with { type: 'json' };
import type { Settings } from '../../config/settings.ts';
import type { Ask } from '../../protocol/questions.ts';
import type { HostedCall } from '../../runtime/tool-host.ts';
import { toolCatalogue } from './catalogue.ts';
import { QUESTION_LIFETIME_MS, answerOf, formOf } from './elicitation.ts';
import type { LazyHost } from './lazy-host.ts';
import { reportProgress } from './progress.ts';
import { mcpResult } from './results.ts';
import { RoundTrips, type Trip } from './round-trips.ts';

const MAX_CLIENT_NAME_LENGTH = 80;

interface Caller {
  readonly name: string;
  readonly canElicit: boolean;
}

/** One connection's server. It never asks for the client's roots: only the owner's settings say what is in reach. */
export function createServer(era: 'legacy' | 'modern', settings: Settings, host: LazyHost): Server {
  const server = new Server(
    { name: 'paddock', title: 'Paddock', version: manifest.version },
    { capabilities: { tools: {} }, instructions: instructionsFor(settings) },
  );
  const roundTrips = new RoundTrips();
  server.setRequestHandler('tools/list', () => {
    host.prepare();
    return { tools: toolCatalogue() };
  });
  server.setRequestHandler('tools/call', ({ params }, request) => {
    const call = { name: params.name, input: params.arguments };
    const caller = callerOf(server, request);
    const work = (trip: Trip): Promise<CallToolResult> => carryOut(call, caller, trip, host);
    return era === 'modern' ? roundTrips.serve(request, work) : work(singleRequest(request));
  });
  return server;
}

function instructionsFor({ scope, mode }: Settings): string {
  return [
    `Paths are relative to the workspace ${scope.workspace}, or absolute.`,
    ...(mode === 'plan' ? ['The workspace is read-only.'] : []),
    'A secret reads [[secret:KIND:ID]]; copy that unchanged in edits, and the file keeps its value.',
  ].join(' ');
}

function callerOf(server: Server, { mcpReq }: ServerContext): Caller {
  const envelope: Readonly<Record<string, unknown>> = mcpReq.envelope ?? {};
  const client = (envelope[CLIENT_INFO_META_KEY] as Implementation | undefined) ?? server.getClientVersion();
  const capabilities = envelope[CLIENT_CAPABILITIES_META_KEY] as ClientCapabilities | undefined;
  const elicitation = (capabilities ?? server.getClientCapabilities())?.elicitation;
  return {
    name: client?.name.slice(0, MAX_CLIENT_NAME_LENGTH) ?? 'unnamed client',
    // An empty object means forms, from before there were other kinds.
    canElicit: elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined),
  };
}

/** In the 2025 revisions the server puts its question while the request waits. */
function singleRequest(request: ServerContext): Trip {
  const { mcpReq } = request;
  return {
    request,
    signal: mcpReq.signal,
    elicit: (params, signal) =>
      mcpReq
        .send({ method: 'elicitation/create', params }, { signal, timeout: QUESTION_LIFETIME_MS })
        .catch(() => undefined),
  };
}

async function carryOut(call: HostedCall, caller: Caller, trip: Trip, lazyHost: LazyHost): Promise<CallToolResult> {
  const progress = reportProgress(() => trip.request);
  try {
    return await lazyHost.use(caller.name, async (host) => {
      const { redactor } = host;
      const ask: Ask = async (question, signal) => {
        const reply = caller.canElicit ? await trip.elicit(formOf(redactor.value(question)), signal) : undefined;
        return reply && answerOf(reply);
      };
      const actor = { via: 'mcp', name: redactor.text(caller.name) } as const;
      return mcpResult(await host.call(call, { actor, ask, signal: trip.signal, onProgress: progress.add }));
    });
  } finally {
    progress.stop();
  }
}
