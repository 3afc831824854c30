import { useAction, useResource } from '../state/hooks.ts';
import { oneLine } from '../../src/base/terminal-text.ts';
import { briefPath } from '../state/app-state.ts';
import { api } from '../api.ts';
import type { OutputOf } from '../../src/frontends/web/api/contract.ts';
import { Field, Submit, submitted } from '../parts/form.tsx';
import { Dialog } from '../parts/dialog.tsx';
import { Badge, Failure, IconButton, Loaded, Panel } from '../parts/basics.tsx';
import { Pencil, Trash2 } from 'lucide-preact';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';

type Account = OutputOf<'GET /accounts'>[number];

export function Accounts(): VNode {
  const accounts = useResource(() => api('GET /accounts', {}), []);
  const [open, setOpen] = useState<{ readonly name?: string; readonly removes?: boolean } | undefined>(undefined);
  const close = (): void => {
    setOpen(undefined);
    accounts.reload();
  };
  const chosen = accounts.value?.find(({ name }) => name === open?.name);
  return (
    <Panel
      title="Accounts"
      about="An owner can do all that you can. A member works confined, in the folders that you name, and sees only their own chats and tasks."
    >
      <Loaded resource={accounts}>
        {(all) => (
          <ul class="entries">
            {all.map(({ name, role, workspaces }) => (
              <li key={name}>
                <strong>{name}</strong>
                <Badge>{role}</Badge>
                <span class="path">
                  {role === 'owner' ? 'every folder' : oneLine(workspaces.map(briefPath).join(', ')) || 'no folder yet'}
                </span>
                <IconButton icon={Pencil} label={`Change ${name}`} onClick={() => setOpen({ name })} />
                <IconButton icon={Trash2} label={`Remove ${name}`} onClick={() => setOpen({ name, removes: true })} />
              </li>
            ))}
          </ul>
        )}
      </Loaded>
      <div class="actions">
        <button type="button" class="button" onClick={() => setOpen({})}>
          Add an account
        </button>
      </div>
      {open?.removes && chosen && <Removal account={chosen} onClose={close} />}
      {open && !open.removes && <AccountForm account={chosen} onClose={close} onStale={accounts.reload} />}
    </Panel>
  );
}

function AccountForm({
  account,
  onClose,
  onStale,
}: {
  account?: Account;
  onClose: () => void;
  onStale: () => void;
}): VNode {
  const action = useAction();
  async function save(field: (name: string) => string): Promise<void> {
    const role = field('role') === 'owner' ? 'owner' : 'member';
    const workspaces = field('workspaces')
      .split('\n')
      .map((line) => line.trim())
      .filter(Boolean);
    const password = field('password');
    const saved = account
      ? api('PUT /accounts/{id}', {
          id: account.name,
          role,
          workspaces,
          password: password || undefined,
          version: account.version,
        })
      : api('POST /accounts', { name: field('name').trim(), role, workspaces, password });
    await saved.then(onClose, (error: unknown) => {
      onStale();
      throw error;
    });
  }
  return (
    <Dialog title={account ? `Change ${account.name}` : 'Add an account'} onClose={onClose}>
      <form key={account?.version} class="stack" onSubmit={submitted((field) => action.run(() => save(field)))}>
        {!account && (
          <Field label="Name">
            <input name="name" required autofocus autocomplete="off" autocapitalize="none" spellcheck={false} />
          </Field>
        )}
        <Field label="Role">
          <select name="role">
            {['member', 'owner'].map((role) => (
              <option value={role} selected={role === account?.role}>
                {role}
              </option>
            ))}
          </select>
        </Field>
        <Field label="Folders" hint="One a line. They bind a member.">
          <textarea name="workspaces" rows={2} spellcheck={false} defaultValue={account?.workspaces.join('\n')} />
        </Field>
        <Field
          label="Password"
          hint={account ? 'Leave it empty to keep it. A new one signs the account out.' : 'At least 10 characters.'}
        >
          <input name="password" type="password" required={!account} minLength={10} autocomplete="new-password" />
        </Field>
        <Failure error={action.error} />
        <div class="actions">
          <Submit action={action}>Save</Submit>
        </div>
      </form>
    </Dialog>
  );
}

function Removal({ account: { name }, onClose }: { readonly account: Account; readonly onClose: () => void }): VNode {
  const action = useAction();
  return (
    <Dialog title={`Remove ${name}?`} onClose={onClose}>
      <form
        class="stack"
        onSubmit={submitted(() => action.run(() => api('DELETE /accounts/{id}', { id: name }).then(onClose)))}
      >
        <p>The account is signed out, and its work stops. Owners still see its chats and tasks.</p>
        <Failure error={action.error} />
        <div class="actions">
          <button type="button" class="button" onClick={onClose}>
            Cancel
          </button>
          <Submit action={action}>Remove</Submit>
        </div>
      </form>
    </Dialog>
  );
}
