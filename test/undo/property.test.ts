import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Rig, WAYS } from './rig.ts';

// Few names, so that changes often meet. `ignored` is in .gitignore.
const name = fc.constantFrom('a', 'b', 'ignored', '\xff\n');
const place = fc.array(name, { minLength: 1, maxLength: 3 }).map((parts) => parts.join('/'));
const change = fc.record({
  action: fc.constantFrom('write', 'write', 'append', 'remove', 'folder', 'link', 'mode', 'move'),
  path: place,
  other: place,
  byTool: fc.boolean(),
  content: fc.oneof(fc.constantFrom('', 'same', 'SECRET'), fc.uint8Array()),
  mode: fc.constantFrom(0o700, 0o755, 0o711, 0o1777),
});
const command = fc.array(change, { minLength: 1, maxLength: 5 });
const turns = fc.array(fc.array(command, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 3 });

/** Replaces whatever is in the way, so that nothing is ever done through a link. */
function apply(rig, { action, path, other, content, mode }) {
  const at = (relative) => Buffer.from(`${rig.workspace}/${relative}`, 'latin1');
  const stat = (relative) => fs.lstatSync(at(relative), { throwIfNoEntry: false });
  const remove = (relative) => {
    if (!stat(relative)?.isDirectory()) return stat(relative) && fs.unlinkSync(at(relative));
    for (const inner of fs.readdirSync(at(relative), 'latin1')) remove(`${relative}/${inner}`);
    fs.rmdirSync(at(relative));
  };
  const makeParents = (relative) => {
    for (const { index } of relative.matchAll(/\//g)) {
      const folder = relative.slice(0, index);
      if (stat(folder)?.isDirectory()) continue;
      remove(folder);
      fs.mkdirSync(at(folder));
    }
  };
  makeParents(path);
  if (action === 'mode') return stat(path)?.isSymbolicLink() === false && fs.chmodSync(at(path), mode);
  if (action === 'append' && stat(path)?.isFile()) return fs.appendFileSync(at(path), content);
  if (action === 'move') {
    if (!stat(path)) return;
    fs.renameSync(at(path), at('moving'));
    makeParents(other);
    remove(other);
    return fs.renameSync(at('moving'), at(other));
  }
  remove(path);
  if (action === 'folder') fs.mkdirSync(at(path));
  else if (action === 'link') fs.symlinkSync(Buffer.from(other, 'latin1'), at(path));
  else if (action !== 'remove') fs.writeFileSync(at(path), content);
}

/** As file tools where they can name the paths, or else as one command. */
async function run(rig, recorder, changes) {
  const byTools = changes.filter(({ byTool, path, other }) => byTool && !`${path}${other}`.includes('\xff'));
  for (const one of byTools) {
    await recorder.around([rig.path(one.path), rig.path(one.other)], async () => apply(rig, one));
  }
  const rest = changes.filter((one) => !byTools.includes(one));
  if (rest.length > 0) await recorder.around('anything', async () => rest.forEach((one) => apply(rig, one)));
}

test.each(WAYS)('%s: undo gives each old tree byte for byte, and redo each new one', async (_, limits) => {
  const property = fc.asyncProperty(fc.array(change, { maxLength: 12 }), turns, async (start, script) => {
    const rig = new Rig({ '.gitignore': 'ignored' }, limits);
    for (const one of start) apply(rig, one);
    const pictures = [rig.picture()];
    for (const commands of script) {
      const turn = rig.begin();
      for (const changes of commands) await run(rig, turn.recorder, changes);
      if ((await turn.finish()).length > 0) pictures.push(rig.picture());
    }
    for (const picture of pictures.slice(0, -1).reverse()) {
      expect((await rig.undo()).outcome).toBe('done');
      expect(rig.picture()).toEqual(picture);
    }
    for (const picture of pictures.slice(1)) {
      expect((await rig.redo()).outcome).toBe('done');
      expect(rig.picture()).toEqual(picture);
    }
    await rig.undo({ turn: 'turn-1', rewind: true });
    expect(rig.picture()).toEqual(pictures[0]);
    expect(rig.notices).toEqual([]);
  });
  await fc.assert(property, { seed: 20_240, numRuns: Number(process.env.PADDOCK_TEST_RUNS ?? 30) });
});
