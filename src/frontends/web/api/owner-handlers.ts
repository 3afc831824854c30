import { sha256 } from '../../../base/hash.ts';
import { requireVersion } from './review.ts';
import type { SettingsFile } from '../../../config/settings-schema.ts';
import type { OutputOf } from './contract.ts';
import { forgetProviderKey, listProviderKeys } from '../../../runtime/provider-keys.ts';
import { changeUserSettings, checkAccess, loadUserSettings } from '../../../runtime/settings.ts';
import { adoptModel, modelSources } from '../../../runtime/setup.ts';
import { actorOf } from '../access/user.ts';
import type { Handlers } from './handler-types.ts';
import { editableSettings } from './schemas.ts';

const EDITABLE = editableSettings.keyof().options;

function editableIn(all: SettingsFile): Pick<OutputOf<'GET /settings'>, 'settings' | 'version'> {
  const settings = Object.fromEntries(EDITABLE.map((key) => [key, all[key]]));
  return { settings, version: sha256(JSON.stringify(settings)) };
}

export const ownerHandlers = {
  'POST /timeline/verify': ({ cockpit }) => cockpit.store.timeline.verify(),

  'GET /settings'({ cockpit }) {
    const { folders } = cockpit;
    return { file: folders.settingsFile, ...editableIn(loadUserSettings(folders)) };
  },

  async 'PUT /settings'({ cockpit, user, input }) {
    await checkAccess(input.rules, input.allowHosts);
    const { folders } = cockpit;
    const before = loadUserSettings(folders);
    requireVersion(input.version, editableIn(before).version, 'the settings file');
    const changed = EDITABLE.filter((key) => JSON.stringify(input[key]) !== JSON.stringify(before[key]));
    if (changed.length === 0) return {};
    changeUserSettings(
      folders,
      changed.map((key) => ({ path: [key], value: input[key] })),
    );
    cockpit.store.timeline.append(actorOf(user), { kind: 'note', text: `changed the settings ${changed.join(', ')}` });
    await cockpit.refresh();
    return {};
  },

  'GET /models': ({ cockpit }) => modelSources(cockpit.home.settings.current(), cockpit.store),

  async 'PUT /models/default'({ cockpit, user, input: { key, ...choice }, http }) {
    const { store } = cockpit;
    const { signal } = http.req.raw;
    await adoptModel(choice, key, { settings: cockpit.home.settings.current(), store, actor: actorOf(user), signal });
    cockpit.forgetModelFlags();
    await cockpit.refresh();
    return {};
  },

  'GET /keys': ({ cockpit }) => listProviderKeys(cockpit.store),

  'POST /keys/forget'({ cockpit, user, input }) {
    forgetProviderKey(cockpit.store, input, actorOf(user));
    return {};
  },

  'POST /grants/forget'({ cockpit, user, input }) {
    cockpit.enter(user, input.workspace).forgetPermits([input.permit], actorOf(user));
    return {};
  },

  'POST /flags/clear'({ cockpit, user, input }) {
    const { flags } = cockpit.enter(user, input.workspace);
    const shown = flags.standing().filter(({ hash }) => input.hashes.includes(hash));
    flags.clear(shown, actorOf(user));
    return {};
  },
} satisfies Partial<Handlers>;
