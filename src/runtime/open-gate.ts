import { Hooks } from '../extensions/hooks/index.ts';
import { Gate } from '../security/gate/gate.ts';
import type { GateOptions } from '../security/gate/guards.ts';
import { BUILT_IN_TOOLS } from '../tools/index.ts';
import { NO_CHECKPOINTS, openCheckpoints } from '../undo/index.ts';

type Opening = Pick<GateOptions, 'settings' | 'chat' | 'entries' | 'rememberHashes' | 'onNotice' | 'onProcesses'>;

/** A gate with the built-in tools, whose turns can be undone. */
export async function openGate(
  { store, flags }: Pick<GateOptions, 'store' | 'flags'>,
  opening: Opening,
): Promise<Gate> {
  const { scope, environment, undo } = opening.settings.last;
  const gate = await Gate.open({
    ...opening,
    store,
    flags,
    tools: BUILT_IN_TOOLS,
    openCheckpoints: (writes) =>
      // A task is taken back by discarding it.
      undo && !scope.task ? openCheckpoints({ scope, environment, sealer: store.sealer, writes }) : NO_CHECKPOINTS,
  });
  gate.useHooks(new Hooks(gate, opening.chat.id));
  return gate;
}
