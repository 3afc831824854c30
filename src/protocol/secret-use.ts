export function describeSecretUse({
  use,
  names,
  host,
}: {
  readonly use: string;
  readonly names: readonly string[];
  readonly host?: string;
}): string {
  if (use === 'sent') return `sent ${names.join(', ')} to ${host}`;
  return `gave commands ${use === 'real' ? 'the real value of' : 'a stand-in for'} ${names.join(', ')}`;
}

export interface HiddenValue {
  readonly placeholder: string;
  readonly kind: string;
  /** Where the chat first met it. */
  readonly source: string;
}

/** Matches a placeholder, and captures its kind. */
export const PLACEHOLDER = /\[\[secret:([a-z0-9-]{1,64}):[a-z0-9-]{1,64}\]\]/g;
