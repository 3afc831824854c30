import { InvalidArgumentError } from 'commander';

const UNIT_MS: Readonly<Record<string, number>> = { h: 3_600_000, d: 86_400_000, w: 604_800_000 };

/** `12h`, `30d` or `8w`, as the moment that long ago. */
export function momentAgo(text: string): number {
  const [, count, unit = ''] = /^(\d{1,6})([hdw])$/.exec(text) ?? [];
  const milliseconds = UNIT_MS[unit];
  if (!milliseconds) throw new InvalidArgumentError('Give hours, days or weeks, such as 12h, 30d or 8w.');
  return Date.now() - Number(count) * milliseconds;
}
