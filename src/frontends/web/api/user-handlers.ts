import { confinedSettings } from '../../../runtime/confined-settings.ts';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import { describeCall } from '../../../runtime/history.ts';
import { needsSetup, shownModel } from '../../../runtime/model-choice.ts';
import { SIGN_IN_MS } from '../access/sign-ins.ts';
import { forbidden, maySee } from '../access/user.ts';
import type { Handlers } from './handler-types.ts';
import { cookieName, describeApi } from './openapi.ts';

const COOKIE = { path: '/api', httpOnly: true, sameSite: 'Strict' } as const;

export const userHandlers = {
  async 'POST /sign-in'({ cockpit: { signIns }, input, http, port }) {
    const { cookie, csrf } =
      'code' in input ? await signIns.withLink(input.code) : await signIns.withPassword(input.name, input.password);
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
    const chats = cockpit
      .chats(user)
      .map((chat) => ({ ...chat, activity: cockpit.inUse(chat)?.status.activity ?? 'idle' }));
    const used = [cockpit.home.workspace, ...chats.map(({ workspace }) => workspace)];
    return {
      user: { name: user.name, role: user.role },
      home: cockpit.folders.home,
      workspaces: user.role === 'member' ? user.workspaces : [...new Set(used)],
      chats,
      tasks: cockpit.tasks
        .list()
        .filter((task) => maySee(user, task))
        .map(({ id, title, state, questions }) => ({ id, title, state, questions })),
    };
  },

  'GET /commands'({ cockpit, user, input }) {
    const checkout = cockpit.enter(user, input.workspace);
    return checkout.commands({ ...checkout.settings.last.scope, isAlone: user.role === 'member' });
  },

  async 'GET /workspace'({ cockpit, user, input }) {
    const checkout = cockpit.enter(user, input.workspace);
    const own = checkout.settings.current();
    const settings = user.role === 'member' ? confinedSettings(own) : own;
    return {
      path: checkout.workspace,
      mode: settings.mode,
      model: shownModel(settings.model),
      needsSetup: needsSetup(settings),
      sandbox: await checkout.confinement(settings),
      grants: settings.scope.grants,
      permits: checkout.permits,
      flags: checkout.flags.standing(),
      warnings: settings.warnings.map(({ message }) => message),
    };
  },

  async 'GET /timeline'({ cockpit, user, input: { chat, kind, ...query } }) {
    if (chat === undefined && user.role === 'member') throw forbidden('read the whole timeline');
    const id = chat === undefined ? undefined : cockpit.chat(user, chat).id;
    const { records, next } = await cockpit.store.timeline.read({ ...query, chat: id, kinds: kind?.split(',') });
    const labelled = records.map(({ event, ...record }) => ({
      ...record,
      event,
      label: event?.kind === 'call' ? describeCall({ name: event.tool, input: event.input }) : undefined,
    }));
    return { records: labelled, next };
  },
} satisfies Partial<Handlers>;
