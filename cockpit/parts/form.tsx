import type { Action } from '../state/hooks.ts';
import { useEffect, useState } from 'preact/hooks';
import type { TargetedEvent, VNode } from 'preact';
import { Spinner, type WithChildren } from './basics.tsx';

const PATIENCE_MS = 1000;

/** A handler for a form's `submit` that gives its fields by name. */
export function submitted(
  use: (field: (name: string) => string) => void,
): (event: TargetedEvent<HTMLFormElement>) => void {
  return (event) => {
    event.preventDefault();
    const data = new FormData(event.currentTarget);
    use((name) => {
      const value = data.get(name);
      return typeof value === 'string' ? value : '';
    });
  };
}

export function Field({ label, hint, children }: WithChildren & { label: string; hint?: string }): VNode {
  return (
    <label class="field">
      <span>{label}</span>
      {children}
      {hint && <small>{hint}</small>}
    </label>
  );
}

/** It stays enabled while busy, because a disabled button would drop the keyboard's focus. */
export function Submit({
  action,
  isBusy = action.isBusy,
  children,
}: WithChildren & { readonly action: Action; readonly isBusy?: boolean }): VNode {
  const [isSlow, setSlow] = useState(false);
  useEffect(() => {
    setSlow(false);
    const timer = action.isBusy ? setTimeout(() => setSlow(true), PATIENCE_MS) : undefined;
    return () => clearTimeout(timer);
  }, [action.isBusy]);
  return (
    <>
      {isSlow && (
        <button type="button" class="button" onClick={action.cancel}>
          Stop waiting
        </button>
      )}
      <button type="submit" class="button primary" aria-busy={isBusy}>
        {isBusy && <Spinner />}
        {children}
      </button>
    </>
  );
}
