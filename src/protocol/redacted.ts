declare const redacted: unique symbol;

/** A value whose every string has passed the redactor. Only `security/secrets` makes one. */
export type Redacted<T = string> = T & { readonly [redacted]: true };
