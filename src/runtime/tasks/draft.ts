import { confinedSettings } from '../confined-settings.ts';
import { surroundingsOf } from '../../security/protection/git-layout.ts';
import { shorten } from '../../base/wording.ts';
import { privatePaths } from '../../config/folders.ts';
import { needsSetup } from '../model-choice.ts';
import { isWithin } from '../../base/paths.ts';
import { copiesFolder } from './places.ts';
import { UsageError } from '../../base/errors.ts';
import type { TurnLimits } from '../../protocol/chat.ts';
import type { TaskMessage, TaskRecord } from './records.ts';
import { type LaunchFlags, grantedPath, loadSettings } from '../../config/settings.ts';
import { Checkout } from '../checkout.ts';
import { randomBytes } from 'node:crypto';

const DEFAULT_MAX_SECONDS = 2 * 60 * 60;
const MODEL_VARIABLES = ['PADDOCK_PROVIDER', 'PADDOCK_BASE_URL', 'PADDOCK_MODEL'];

export interface TaskRequest extends Omit<TaskMessage, 'id'> {
  readonly limits?: TurnLimits;
  /** Over the checkout's own. */
  readonly flags?: LaunchFlags;
  readonly owner?: string;
  readonly isConfined?: boolean;
}

/** A new task's record, before it has a copy and a chat. */
export function draftOf(
  checkout: Checkout,
  { text, limits = {}, flags: more, owner, isConfined }: TaskRequest,
): TaskRecord {
  const launched = { ...checkout.settings.flags, ...more };
  const own = loadSettings(checkout.workspace, launched, checkout.settings.last.environment);
  const settings = isConfined ? confinedSettings(own) : own;
  const { scope, environment, tasks, mode } = settings;
  const root = surroundingsOf(scope) ?? scope.workspace;
  if (
    [scope.folders.home, ...privatePaths(scope.folders), copiesFolder(scope.folders)].some((folder) =>
      isWithin(root, folder),
    )
  ) {
    throw new UsageError(
      `${root} holds your home folder or Paddock's own, so a task cannot have a copy of it`,
      "start it in a project's folder",
    );
  }
  if (needsSetup(settings)) {
    throw new UsageError('no model is chosen', 'run `paddock` once to choose one, or pass --provider and --model');
  }
  const absolute = (names?: readonly string[]): string[] | undefined =>
    names?.map((name) => grantedPath(name, '.', scope.folders.home));
  // Nothing can be mended in plan mode, so the project's check would never pass.
  const until = limits.until ?? (mode === 'plan' ? undefined : settings.until);
  const redactor = checkout.redactor();
  return {
    id: randomBytes(4).toString('hex'),
    state: 'stopped',
    title: shorten(redactor.text(text), 80),
    workspace: scope.workspace,
    chat: '',
    owner,
    isConfined,
    createdAt: new Date().toISOString(),
    check: until ? { command: redactor.text(until) } : undefined,
    spent: { inputTokens: 0, outputTokens: 0 },
    root,
    project: checkout.project,
    flags: { ...launched, allowRead: absolute(launched.allowRead), allowWrite: absolute(launched.allowWrite) },
    variables: Object.fromEntries(MODEL_VARIABLES.map((name) => [name, environment[name] ?? ''])),
    limits: {
      until,
      maxSteps: limits.maxSteps ?? tasks.maxSteps,
      maxSeconds: limits.maxSeconds ?? tasks.maxSeconds ?? DEFAULT_MAX_SECONDS,
      tokenBudget: limits.tokenBudget ?? tasks.tokenBudget,
    },
    dependencies: [],
    messages: [],
    approvals: [],
  };
}
