/** Milliseconds on a clock that is never set. `performance.now` would load nine of Node's modules at every start. */
export function uptimeMs(): number {
  return process.uptime() * 1000;
}
