import type { ConfinedProcess } from './sandbox-types.ts';

/** The commands of one sandbox that have not ended, those still starting included. */
export class RunningCommands {
  readonly #starts = new Set<Promise<ConfinedProcess>>();

  track(start: Promise<ConfinedProcess>): Promise<ConfinedProcess> {
    const forget = (): void => void this.#starts.delete(start);
    this.#starts.add(start);
    start.then(({ ended }) => ended).then(forget, forget);
    return start;
  }

  async endAll(): Promise<void> {
    const endings = [...this.#starts].map(async (start) => {
      const command = await start;
      command.kill();
      // A guardian stays until the last of the output has been taken.
      command.stdout?.resume();
      await command.ended;
    });
    await Promise.allSettled(endings);
  }
}
