import { expect, test } from 'vitest';
import { openChat } from '../support/agent.ts';
import { reply } from '../support/model-server.ts';
import { Scratch } from '../support/scratch.ts';

test('no file tool gets round a rule against reading', async () => {
  const scratch = new Scratch({ 'people/pay.csv': 'name,amount\nada,100\n', 'other/a': '' });
  const calls = [
    ['edit_file', { path: 'people/pay.csv', old_text: 'name,amoumt\nx', new_text: '' }],
    ['move_file', { from: 'people/pay.csv', to: 'pay.txt' }],
    ['move_file', { from: 'people', to: 'staff' }],
    ['move_file', { from: 'other', to: 'another' }],
  ];
  const { turn } = await openChat(scratch, [reply({ calls })], { rules: { deny: ['read(people/*.csv)'] } });
  const { codes, outputs } = await turn();
  expect(codes).toEqual(['denied', 'denied', 'denied', 'ok']);
  expect(outputs.join()).not.toContain('ada');
});
