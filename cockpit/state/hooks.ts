import { ApiError } from '../api.ts';
import { useEffect, useRef, useState } from 'preact/hooks';

export interface Resource<T> {
  readonly value?: T;
  readonly error?: unknown;
  readonly reload: () => void;
}

/** Loads again when `inputs` change. The old value stays until the new one is in, so nothing flickers. */
export function useResource<T>(load: () => Promise<T>, inputs: readonly unknown[]): Resource<T> {
  const [state, setState] = useState<Omit<Resource<T>, 'reload'>>({});
  const [round, setRound] = useState(0);
  useEffect(() => {
    let isWanted = true;
    load().then(
      (value) => isWanted && setState({ value }),
      // While the cockpit restarts, what was shown stays, with whatever is typed in it.
      (error: unknown) =>
        isWanted &&
        setState(({ value }) => ({
          error,
          value: error instanceof ApiError && error.code === 'offline' ? value : undefined,
        })),
    );
    return () => void (isWanted = false);
  }, [...inputs, round]);
  return { ...state, reload: () => setRound((count) => count + 1) };
}

export interface Action {
  readonly isBusy: boolean;
  readonly error?: unknown;
  readonly run: (work: (stop: AbortSignal) => Promise<unknown>) => void;
  /** Stops waiting, so that no form can lock. */
  readonly cancel: () => void;
}

/** Runs one thing at a time, and keeps its failure for the form to show. */
export function useAction(): Action {
  const [state, setState] = useState<Pick<Action, 'isBusy' | 'error'>>({ isBusy: false });
  // A second click can come before the first has been drawn.
  const running = useRef<AbortController | undefined>(undefined);
  function settle(error?: unknown): void {
    running.current?.abort();
    running.current = undefined;
    setState({ isBusy: false, error });
  }
  function run(work: (stop: AbortSignal) => Promise<unknown>): void {
    if (running.current) return;
    running.current = new AbortController();
    const { signal } = running.current;
    setState({ isBusy: true });
    work(signal).then(
      () => signal.aborted || settle(),
      (error: unknown) => signal.aborted || settle(error),
    );
  }
  return { ...state, run, cancel: () => settle() };
}

export function useInterval(tick: () => void, milliseconds: number | undefined): void {
  useEffect(() => {
    const timer = milliseconds === undefined ? undefined : setInterval(tick, milliseconds);
    return () => clearInterval(timer);
  }, [milliseconds]);
}
