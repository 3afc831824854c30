import type { ProtocolName } from '../../protocol/providers.ts';
import type { Protocol } from './protocol.ts';

const PROTOCOLS: Record<ProtocolName, () => Promise<Protocol>> = {
  'chat-completions': async () => (await import('./chat-completions.ts')).chatCompletions,
  responses: async () => (await import('./responses.ts')).responses,
  messages: async () => (await import('./anthropic.ts')).anthropic,
  ollama: async () => (await import('./ollama.ts')).ollama,
};

export function loadProtocol(name: ProtocolName): Promise<Protocol> {
  return PROTOCOLS[name]();
}
