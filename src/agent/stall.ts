import { sha256 } from '../base/hash.ts';

const NUDGE_AT = 4;
const STOP_AT = 8;
/** A command that succeeds alike each time may be appending or waiting, so it gets five times the patience. */
const PATIENT_WEIGHT = 0.2;
// A failing test prints another duration on each run, and is still the same failure.
const TIMINGS = /\d+(\.\d+)? ?(ms|s|µs|seconds?)\b|\b\d\d:\d\d:\d\d(\.\d+)?|duration_ms:? [\d.]+/g;

export interface Attempt {
  /** What was tried. */
  readonly action: string;
  readonly outcome: string;
  /** It may do good without a visible change. */
  readonly mayBeWork: boolean;
  readonly wasRefused?: boolean;
  /** The files that it changed. */
  readonly changed?: readonly string[];
  /** The command that it ran to its end. */
  readonly ran?: { readonly command: string; readonly passed: boolean };
}

/** Notices a turn that goes round in circles: steps in which nothing is tried or learnt that was not before. */
export class StallDetector {
  readonly #seen = new Set<string>();
  #staleness = 0;
  #nudged = false;
  #setbacks = 0;

  /** How many attempts were refused, or have failed as they had before. */
  get setbacks(): number {
    return this.#setbacks;
  }

  observe(step: readonly Attempt[]): 'go' | 'nudge' | 'stop' {
    const known = this.#seen.size;
    for (const { action, outcome, mayBeWork, wasRefused } of step) {
      const key = sha256(`${action}\0${outcome.replace(TIMINGS, '')}`);
      if (wasRefused || (this.#seen.has(key) && !mayBeWork)) this.#setbacks++;
      this.#seen.add(key);
    }
    if (this.#seen.size > known) {
      this.#staleness = 0;
      this.#nudged = false;
      return 'go';
    }
    this.#staleness += step.some(({ mayBeWork }) => mayBeWork) ? PATIENT_WEIGHT : 1;
    if (this.#staleness >= STOP_AT) return 'stop';
    if (this.#staleness < NUDGE_AT || this.#nudged) return 'go';
    this.#nudged = true;
    return 'nudge';
  }
}
