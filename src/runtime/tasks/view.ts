import { valuesOf } from '../../security/policy/permits.ts';
import { statOf } from '../../security/protection/reading.ts';
import { protectionOf } from '../../security/sandbox/confine.ts';
import { isWithin } from '../../base/paths.ts';
import { fillDependencies, isMounted } from './copy/dependencies.ts';
import type { TaskView } from '../../config/access.ts';
import type { TaskRecord } from './records.ts';
import type { Store } from '../../store/store-types.ts';
import { StandIns } from '../../security/stand-ins/index.ts';
import type { Settings } from '../../config/settings.ts';
import type { Places } from './places.ts';
import type { Permit } from '../../protocol/questions.ts';
import { LiveSettings } from '../../config/live-settings.ts';
import type { Environment } from '../../config/folders.ts';
import fs from 'node:fs';
import path from 'node:path';

/** Makes the copy ready for work, and gives the settings of its chat. */
export function enterCopy(task: TaskRecord, places: Places, environment: Environment): LiveSettings {
  const [seen, own] = [statOf(task.root), statOf(places.root)];
  const isShown = seen !== undefined && seen.ino === own?.ino && seen.dev === own.dev;
  const [root, originals] = isShown ? [task.root, places.originals] : [places.root, task.root];
  const inRoot = path.relative(task.root, task.workspace);
  fillDependencies(task, places, originals, root);
  const git = path.join(root, '.git');
  const view: TaskView = {
    origin: task.workspace,
    originals: path.join(originals, inRoot),
    copy: places.workspace,
    project: task.project,
    grants: { read: [places.borrowed], write: inRoot && fs.existsSync(git) ? [git] : [] },
    overlays: task.dependencies.map((name) => path.join(root, name)).filter(isMounted),
    closed: isShown ? undefined : task.root,
  };
  return new LiveSettings(path.join(root, inRoot), task.flags, relocated(environment, task.root, root), view);
}

/** An active virtual environment, or a PATH that npm has widened, names the user's folder. */
function relocated(environment: Environment, from: string, to: string): Environment {
  const move = (entry: string): string => (isWithin(from, entry) ? to + entry.slice(from.length) : entry);
  return Object.fromEntries(
    Object.entries(environment).map(([name, value]) => [
      name,
      value?.split(path.delimiter).map(move).join(path.delimiter),
    ]),
  );
}

/** Outside the full tier a command sees the copy as it is, so a value that the user has granted must be in there. */
export function writeGrantedSecrets(
  { scope, environment, secrets: { exempt } }: Settings,
  store: Store,
  permits: readonly Permit[],
): void {
  const secrets = [...scope.grants.secrets, ...valuesOf(permits, 'secret')];
  const standIns = new StandIns({ scope, environment, exempt, store: () => store });
  standIns.update(protectionOf(scope).sensitivePaths().secretFiles);
  for (const { file, content } of standIns.covers({ secrets })) fs.writeFileSync(file, content);
}
