import type { VNode } from 'preact';
import { signIn } from '../api.ts';
import { Failure, Logo } from '../parts/basics.tsx';
import { Field, Submit, submitted } from '../parts/form.tsx';
import { useAction } from '../state/hooks.ts';

export function SignIn({ linkError }: { readonly linkError: unknown }): VNode {
  const action = useAction();
  const onSubmit = submitted((field) =>
    action.run(() => signIn({ name: field('name').trim(), password: field('password') })),
  );
  return (
    <main class="sign-in">
      <form class="stack" onSubmit={onSubmit}>
        <Logo />
        <h1>Sign in to Paddock</h1>
        <Field label="Name">
          <input name="name" required autocomplete="username" autocapitalize="none" spellcheck={false} />
        </Field>
        <Field label="Password">
          <input name="password" type="password" required autocomplete="current-password" />
        </Field>
        <Failure error={action.error ?? linkError} />
        <Submit action={action}>Sign in</Submit>
        <p class="muted">
          No account? Open the link that <code>paddock web</code> printed. Press Enter there to get a new one.
        </p>
      </form>
    </main>
  );
}
