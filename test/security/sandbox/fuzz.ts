import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect } from 'vitest';
import { installationRoot } from '../../../src/config/folders.ts';

export const GUARDIAN = path.join(installationRoot(), `dist/guardian-${process.arch}`);

// Arguments are valid by construction, or have exactly one fault. The tier is `off` and there is no program, so
// every option is parsed and none takes effect.
const word = fc.oneof(fc.string({ unit: 'grapheme' }), fc.constantFrom('%s%n', 'a\nstarted', 'x'.repeat(9000)));
const junk = word.filter((value) => !/^[\s+\-/\d]|^(full|basic|off|hold)$|\0/.test(value));
const goodPath = junk.map((name) => `/${name.slice(0, 200)}`);
const badPath = fc.oneof(junk, fc.constant(`/${'x'.repeat(4095)}`));
const goodNumber = fc.integer({ min: 1000, max: 65_535 }).map(String);
const badNumber = fc.oneof(junk, fc.constantFrom('-1', '1x', '2147483648', '9'.repeat(40)));
const pathOption = fc.constantFrom(
  ...'read write share device list unlisted link pin lock hide ledger'.split(' ').map((name) => `--${name}`),
);
const numberOption = fc.constantFrom('--holder', '--max-abi', '--max-processes', '--max-memory');
const optionsWith = (somePath, someNumber) => [
  fc.tuple(pathOption, somePath),
  fc.tuple(pathOption, goodPath, fc.constant('--from'), somePath).filter(([name]) => name !== '--ledger'),
  fc.tuple(numberOption, someNumber),
  fc.tuple(fc.constant('--forward'), junk, someNumber, somePath),
];
const valid = fc.array(fc.oneof(...optionsWith(goodPath, goodNumber), fc.constant(['--no-input'])), { maxLength: 12 });
const fault = fc.oneof(...optionsWith(badPath, badNumber), fc.tuple(junk));

async function ask(guardian, args) {
  const child = spawn(guardian, args, { env: {}, stdio: ['ignore', 'ignore', 'pipe', 'pipe'] });
  const [reports, errors, [code]] = await Promise.all([text(child.stdio[3]), text(child.stderr), once(child, 'exit')]);
  return { code, reports, errors };
}

export function fuzzArguments(guardian, numRuns) {
  const refused = { code: 125, reports: expect.stringMatching(/^error cannot [^\n]*\n$/), errors: '' };
  const property = fc.asyncProperty(valid, fault, valid, junk, fc.nat(), async (head, wrong, tail, tier, cut) => {
    const options = [...head, ...tail].flat();
    expect(await ask(guardian, ['off', ...options, '--'])).toEqual({
      code: 0,
      reports: 'started\nexit 0\n',
      errors: '',
    });
    expect(await ask(guardian, ['off', ...head.flat(), ...wrong, ...tail.flat(), '--'])).toEqual(refused);
    expect(await ask(guardian, ['off', ...options.slice(0, cut % (options.length + 1))])).toEqual(refused);
    expect(await ask(guardian, [tier, ...options, '--'])).toEqual(refused);
  });
  return fc.assert(property, { seed: 3, numRuns });
}
