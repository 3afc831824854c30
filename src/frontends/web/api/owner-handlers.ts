import { PaddockError } from '../../../base/errors.ts';
import { findFolders } from '../../../config/folders.ts';
import { changeUserSettings, loadUserSettings } from '../../../config/settings-file.ts';
import { adoptModel, modelSources } from '../../../runtime/setup.ts';
import { parseHostGrant } from '../../../security/network/hosts.ts';
import { describePermit, forgetPermits } from '../../../security/policy/permits.ts';
import { compileRules } from '../../../security/policy/rules/index.ts';
import { Flags } from '../../../security/steering/flags.ts';
import { removeProviderKey, storedProviderKeys } from '../../../store/provider-keys.ts';
import { type User, actorOf } from '../access/user.ts';
import type { Cockpit } from '../cockpit.ts';
import type { Handlers } from './handler-types.ts';
import { editableSettings } from './schemas.ts';

const EDITABLE = editableSettings.keyof().options;

function note({ store }: Cockpit, user: User, text: string): void {
  store.timeline.append(actorOf(user), { kind: 'note', text });
}

export const ownerHandlers = {
  'POST /timeline/verify': ({ cockpit }) => cockpit.store.timeline.verify(),

  'GET /settings'({ cockpit }) {
    const folders = findFolders(cockpit.launch.environment);
    const all = loadUserSettings(folders);
    return { file: folders.settingsFile, settings: Object.fromEntries(EDITABLE.map((key) => [key, all[key]])) };
  },

  async 'PUT /settings'({ cockpit, user, input }) {
    // A fault in either would otherwise show only when the next chat fails to open.
    compileRules(input.rules ?? {});
    input.allowHosts?.forEach(parseHostGrant);
    const folders = findFolders(cockpit.launch.environment);
    const before = loadUserSettings(folders);
    const changed = EDITABLE.filter((key) => JSON.stringify(input[key]) !== JSON.stringify(before[key]));
    if (changed.length === 0) return {};
    changeUserSettings(
      folders,
      changed.map((key) => ({ path: [key], value: input[key] })),
    );
    note(cockpit, user, `changed the settings ${changed.join(', ')}`);
    await cockpit.settingsChanged();
    return {};
  },

  'GET /models': ({ cockpit }) => modelSources(cockpit.settings(), cockpit.store),

  async 'PUT /models/default'({ cockpit, user, input: { key, ...choice }, http }) {
    const { store } = cockpit;
    const { signal } = http.req.raw;
    await adoptModel(choice, key, { settings: cockpit.settings(), store, actor: actorOf(user), signal });
    cockpit.forgetModelFlags();
    await cockpit.settingsChanged();
    return {};
  },

  'GET /keys': ({ cockpit }) =>
    storedProviderKeys(cockpit.store).map(({ provider, baseUrl }) => ({ provider, baseUrl })),

  async 'POST /keys/forget'({ cockpit, user, input }) {
    if (!removeProviderKey(cockpit.store, input)) throw new PaddockError('not_found', 'no such key is stored');
    note(cockpit, user, `removed a key for ${input.provider}`);
    await cockpit.settingsChanged();
    return {};
  },

  'POST /grants/forget'({ cockpit, user, input }) {
    const workspace = cockpit.workspace(user, input.workspace);
    forgetPermits(cockpit.store, workspace, [input.permit]);
    note(cockpit, user, cockpit.redact(`forgot ${describePermit(input.permit)} in ${workspace}`));
    return {};
  },

  'POST /flags/clear'({ cockpit, user, input }) {
    const flags = new Flags(cockpit.store, cockpit.workspace(user, input.workspace));
    const shown = flags.standing().filter(({ hash }) => input.hashes.includes(hash));
    flags.clear(shown, actorOf(user));
    return {};
  },
} satisfies Partial<Handlers>;
