import { Gate } from '../security/gate/gate.ts';
import type { GateOptions } from '../security/gate/guards.ts';
import { BUILT_IN_TOOLS } from '../tools/index.ts';
import { openCheckpoints } from '../undo/index.ts';

type Opening = Pick<GateOptions, 'settings' | 'chat' | 'entries' | 'rememberHashes' | 'onNotice' | 'onProcesses'>;

/** A gate with the built-in tools, whose turns can be undone. */
export function openGate({ store, flags }: Pick<GateOptions, 'store' | 'flags'>, opening: Opening): Promise<Gate> {
  const { scope, environment } = opening.settings.last;
  return Gate.open({
    ...opening,
    store,
    flags,
    tools: BUILT_IN_TOOLS,
    openCheckpoints: (redactor) =>
      openCheckpoints({
        scope,
        environment,
        sealer: store.sealer,
        holdsSecret: (text, file) => redactor.find(text, file).length > 0,
      }),
  });
}
