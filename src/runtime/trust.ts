import type { Folders } from '../config/folders.ts';
import { describeEffects } from '../config/trust-effects.ts';
import { type TrustState, grantTrust, readWorkspaceFiles, trustState } from '../config/trust.ts';

/** A workspace's own settings, read once, so that what is shown is what `accept` trusts. */
export interface TrustReview {
  readonly files: readonly string[];
  readonly state: TrustState;
  /** What they would do, a line each. */
  readonly effects: readonly string[];
  accept(): void;
}

/** Nothing when the workspace has no settings of its own. */
export function reviewTrust(workspace: string, folders: Folders): TrustReview | undefined {
  const files = readWorkspaceFiles(workspace);
  if (!files) return undefined;
  return {
    files: files.names,
    state: trustState(folders, workspace, files),
    effects: describeEffects(files.parse(), workspace, folders),
    accept: () => grantTrust(folders, workspace, files),
  };
}

export { revokeTrust } from '../config/trust.ts';
