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
