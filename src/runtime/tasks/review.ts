import { storedAsRedacted } from '../../security/secrets/compose.ts';
import { policyOf } from '../../security/policy/policy.ts';
import { isRuledOut } from '../../security/policy/decide.ts';
import { Tasks } from './index.ts';
import type { Redacted } from '../../protocol/redacted.ts';
import { LiveChat } from '../chat/live-chat.ts';

/** The diff of the task that `subject` is the id of, if this chat's owner may see it. */
export async function diffToReview(
  { checkout, settings, id }: LiveChat,
  subject: string,
): Promise<Redacted | undefined> {
  const prefix = /^(?:task\s+)?([\da-f]{3,8})$/.exec(subject.trim())?.[1];
  if (prefix === undefined) return undefined;
  const tasks = new Tasks(checkout.store, settings.environment);
  const owner = checkout.store.chats.get(id ?? '')?.owner;
  const task = tasks
    .list()
    .find(
      (each) =>
        each.id.startsWith(prefix) &&
        each.workspace === checkout.workspace &&
        (!settings.scope.isAlone || each.owner === owner),
    );
  if (!task) return undefined;
  const { files } = await tasks.diff(task.id);
  // What the rules keep from the model stays out of this as well.
  const policy = policyOf(settings);
  const shown = files.filter(
    ({ path }) =>
      !isRuledOut(
        { shown: path, absolute: `${task.workspace}/${path}`, zone: 'workspace', isProtected: false },
        'read',
        policy,
      ),
  );
  return storedAsRedacted(shown.map(({ patch }) => patch).join(''));
}
