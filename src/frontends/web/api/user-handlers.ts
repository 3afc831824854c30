import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import { findFolders } from '../../../config/folders.ts';
import { needsSetup, shownModel } from '../../../runtime/setup.ts';
import { savedPermits } from '../../../security/policy/permits.ts';
import { Flags } from '../../../security/steering/flags.ts';
import { SIGN_IN_MS } from '../access/sign-ins.ts';
import { forbidden } from '../access/user.ts';
import type { Handlers } from './handler-types.ts';
import { cookieName, describeApi } from './openapi.ts';

const COOKIE = { path: '/api', httpOnly: true, sameSite: 'Strict' } as const;

export const userHandlers = {
  async 'POST /sign-in'({ cockpit: { signIns }, input, http, port }) {
    const { cookie, csrf } =
      'code' in input ? signIns.withLink(input.code) : await signIns.withPassword(input.name, input.password);
    setCookie(http, cookieName(port), cookie, { ...COOKIE, maxAge: SIGN_IN_MS / 1000 });
    return { csrf };
  },

  'POST /sign-out'({ cockpit, http, port }) {
    cockpit.signIns.signOut(getCookie(http, cookieName(port)) ?? '');
    deleteCookie(http, cookieName(port), COOKIE);
    return {};
  },

  'GET /openapi.json': ({ port }) => describeApi(port),

  'GET /overview'({ cockpit, user }) {
    const { launch, rooms } = cockpit;
    const chats = cockpit.chats(user).map((chat) => ({ ...chat, activity: rooms.get(chat.id)?.activity ?? 'idle' }));
    const used = [launch.workspace, ...chats.map(({ workspace }) => workspace)];
    return {
      user: { name: user.name, role: user.role },
      home: findFolders(launch.environment).home,
      workspaces: user.role === 'member' ? user.workspaces : [...new Set(used)],
      chats,
    };
  },

  async 'GET /workspace'({ cockpit, user, input }) {
    const path = cockpit.workspace(user, input.workspace);
    const settings = cockpit.settingsFor(user, path);
    return {
      path,
      mode: settings.mode,
      model: shownModel(settings.model),
      needsSetup: needsSetup(settings),
      sandbox: await cockpit.confinement(settings),
      grants: settings.scope.grants,
      permits: savedPermits(cockpit.store, path),
      flags: new Flags(cockpit.store, path).standing(),
      warnings: settings.warnings.map(({ message }) => message),
    };
  },

  'GET /timeline'({ cockpit, user, input: { chat, kind, ...query } }) {
    if (chat === undefined && user.role === 'member') throw forbidden('read the whole timeline');
    const id = chat === undefined ? undefined : cockpit.chat(user, chat).id;
    return cockpit.store.timeline.read({ ...query, chat: id, kinds: kind?.split(',') });
  },
} satisfies Partial<Handlers>;
