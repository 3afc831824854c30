import { EXIT, PaddockError, Refusal } from '../../base/errors.ts';
import { openLinuxSandbox } from './linux/index.ts';
import type { Sandbox, SandboxOptions, Shortfall } from './sandbox-types.ts';
import { openUnconfined } from './unconfined.ts';

const NO_BACK_END: Shortfall = {
  cause: `Paddock has no sandbox for ${process.platform}`,
  remedy: 'run Paddock on Linux, or use `--sandbox off`, where commands ask first',
};
const ON_WINDOWS: Shortfall = {
  cause: 'Paddock has no sandbox for Windows',
  remedy: 'run Paddock inside WSL2, or use `--sandbox off`, where commands ask first',
};

/** Finds out by a trial which tier works here. A tier that is named and unavailable is refused. */
export async function openSandbox(options: SandboxOptions): Promise<Sandbox> {
  if (options.tier === 'off') return openUnconfined(options);
  const opened = await openBackEnd(options);
  if ('spawn' in opened) return opened;
  if (!options.tier) return unavailable(opened, openUnconfined(options));
  const message = `the ${options.tier} sandbox is unavailable: ${opened.cause}`;
  throw new PaddockError('sandbox_unavailable', message, { hint: opened.remedy, exitCode: EXIT.usage });
}

async function openBackEnd(options: SandboxOptions): Promise<Sandbox | Shortfall> {
  if (process.platform === 'linux') return openLinuxSandbox(options);
  if (process.platform === 'darwin') return (await import('./macos/index.ts')).openMacosSandbox(options);
  return process.platform === 'win32' ? ON_WINDOWS : NO_BACK_END;
}

function unavailable(shortfall: Shortfall, unconfined: Sandbox): Sandbox {
  const message = `commands cannot be confined here, so this one did not run: ${shortfall.cause}`;
  return {
    ...unconfined,
    tier: 'unavailable',
    shortfall,
    async spawn(request) {
      if (request.allowance?.unconfined) return unconfined.spawn(request);
      throw new Refusal('sandbox_unavailable', message, { hint: shortfall.remedy });
    },
  };
}
