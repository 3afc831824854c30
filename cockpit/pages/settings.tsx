import { Accounts } from './accounts.tsx';
import { Trash2 } from 'lucide-preact';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { oneLine } from '../../src/base/terminal-text.ts';
import { MODE_MEANINGS, TIER_NAMES } from '../../src/frontends/views/describe.ts';
import { MODES, TIERS } from '../../src/protocol/choices.ts';
import { ApiError, type InputOf, api } from '../api.ts';
import { Badge, Failure, IconButton, Loaded, PageHeader, Panel, Scroller, Tabs } from '../parts/basics.tsx';
import { Field, Submit, submitted } from '../parts/form.tsx';
import { ModelForm } from '../parts/model-form.tsx';
import { attempt, briefPath, toast } from '../state/app-state.ts';
import { useAction, useResource } from '../state/hooks.ts';
import { href } from '../state/route.ts';

type Editable = InputOf<'PUT /settings'>;

const SECTIONS = { '': 'General', providers: 'Providers', grants: 'Grants', accounts: 'Accounts' };
const GRANTS = [
  ['allowHosts', 'Hosts', 'example.org'],
  ['allowEnv', 'Environment variables', 'CI'],
  ['allowSecrets', 'Secrets', 'API_KEY=api.example.org'],
  ['allowRead', 'Paths to read', '~/notes'],
  ['allowWrite', 'Paths to write', '~/.cache/builds'],
] as const;
const RULES = [
  ['allow', 'Allow', 'run_command(npm test *)'],
  ['ask', 'Ask', 'write(migrations/**)'],
  ['deny', 'Deny', 'run_command(git push *)'],
] as const;

export function Settings({ section = '', workspaces }: { section?: string; workspaces: readonly string[] }): VNode {
  const tabs = Object.entries(SECTIONS).map(([name, label]) => ({
    label,
    href: href('settings', name),
    isCurrent: name === section,
  }));
  return (
    <>
      <PageHeader title="Settings" />
      <Tabs label="Sections" tabs={tabs} />
      <Scroller key={section}>
        {section === '' && <General />}
        {section === 'providers' && <Providers />}
        {section === 'grants' && <Grants workspaces={workspaces} />}
        {section === 'accounts' && <Accounts />}
      </Scroller>
    </>
  );
}

interface EditorProps {
  readonly read: (field: (name: string) => string) => Editable;
  readonly children: (settings: Editable) => VNode;
}

/** A form over the user's settings file. `read` gives the keys that it changes. */
function Editor({ read, children }: EditorProps): VNode {
  const stored = useResource(() => api('GET /settings', {}), []);
  const action = useAction();
  async function save(changed: Editable): Promise<void> {
    const { settings, version } = stored.value ?? {};
    await api('PUT /settings', { ...settings, ...changed, version }).then(stored.reload, (error: unknown) => {
      if (error instanceof ApiError && error.code === 'stale') stored.reload();
      throw error;
    });
    toast.value = { text: 'Saved. It holds from the next call of every chat.' };
  }
  return (
    <Loaded resource={stored}>
      {({ file, settings, version }) => (
        <form key={version} class="stack" onSubmit={submitted((field) => action.run(() => save(read(field))))}>
          {children(settings)}
          <Failure error={action.error} />
          <div class="actions">
            <span class="path muted">{briefPath(file)}</span>
            <Submit action={action}>Save</Submit>
          </div>
        </form>
      )}
    </Loaded>
  );
}

function Lines({
  entry: [name, label, example],
  lines,
}: {
  entry: readonly [string, string, string];
  lines?: readonly string[];
}): VNode {
  return (
    <Field label={label}>
      <textarea
        name={name}
        rows={2}
        spellcheck={false}
        placeholder={`such as ${example}`}
        defaultValue={lines?.join('\n')}
      />
    </Field>
  );
}

function linesIn(
  field: (name: string) => string,
  entries: typeof GRANTS | typeof RULES,
): Record<string, string[] | undefined> {
  return Object.fromEntries(
    entries.map(([name]) => {
      const lines = field(name)
        .split('\n')
        .map((line) => line.trim())
        .filter(Boolean);
      return [name, lines.length > 0 ? lines : undefined];
    }),
  );
}

function General(): VNode {
  const read: EditorProps['read'] = (field) => ({
    mode: MODES.find((mode) => mode === field('mode')),
    sandbox: TIERS.find((tier) => tier === field('sandbox')),
    rules: linesIn(field, RULES),
  });
  return (
    <Editor read={read}>
      {({ mode = 'auto', sandbox, rules }) => (
        <>
          <Panel
            title="Defaults"
            about="For every chat. The options of a launch, and a trusted workspace's own settings, come first."
          >
            <Field label="Mode">
              <select name="mode">
                {MODES.map((name) => (
                  <option value={name} selected={name === mode}>
                    {name}: {MODE_MEANINGS[name]}
                  </option>
                ))}
              </select>
            </Field>
            <Field label="Sandbox">
              <select name="sandbox">
                <option value="">The strongest that works here</option>
                {TIERS.map((tier) => (
                  <option value={tier} selected={tier === sandbox}>
                    {TIER_NAMES[tier]}
                  </option>
                ))}
              </select>
            </Field>
          </Panel>
          <Panel title="Rules" about="One a line. The strictest rule that matches wins.">
            {RULES.map((entry) => (
              <Lines entry={entry} lines={rules?.[entry[0]]} />
            ))}
          </Panel>
        </>
      )}
    </Editor>
  );
}

function Providers(): VNode {
  const workspace = useResource(() => api('GET /workspace', {}), []);
  const keys = useResource(() => api('GET /keys', {}), []);
  function onDone(): void {
    toast.value = { text: 'The model answered, and is now the default.' };
    keys.reload();
  }
  return (
    <>
      <Panel title="Default model" about="It is asked for one word first, and saved only if it answers.">
        <Loaded resource={workspace}>{({ model }) => <ModelForm current={model} onDone={onDone} />}</Loaded>
      </Panel>
      <Panel title="Stored keys" about="Encrypted on this machine. The cockpit never shows one again.">
        <Loaded resource={keys}>
          {(all) => (
            <Entries
              entries={all.map((key) => [
                key.provider,
                key.baseUrl ?? "the provider's own address",
                () => api('POST /keys/forget', key).then(keys.reload),
              ])}
            />
          )}
        </Loaded>
      </Panel>
    </>
  );
}

function Grants({ workspaces }: { readonly workspaces: readonly string[] }): VNode {
  const [workspace, setWorkspace] = useState(workspaces[0]);
  const details = useResource(() => api('GET /workspace', { workspace }), [workspace]);
  return (
    <>
      <Panel title="Remembered answers" about="What you answered with “Always”. Forgetting one takes effect at once.">
        <select
          aria-label="Workspace"
          value={workspace}
          onChange={({ currentTarget }) => setWorkspace(currentTarget.value)}
        >
          {workspaces.map((path) => (
            <option value={path}>{briefPath(path)}</option>
          ))}
        </select>
        <Loaded resource={details}>
          {({ permits }) => (
            <Entries
              entries={permits.map((permit) => [
                permit.kind,
                permit.value,
                () => api('POST /grants/forget', { workspace, permit }).then(details.reload),
              ])}
            />
          )}
        </Loaded>
      </Panel>
      <Editor read={(field) => linesIn(field, GRANTS)}>
        {(settings) => (
          <Panel title="Granted everywhere" about="What tools may reach beyond the workspace, one a line.">
            <div class="two-columns">
              {GRANTS.map((entry) => (
                <Lines entry={entry} lines={settings[entry[0]]} />
              ))}
            </div>
          </Panel>
        )}
      </Editor>
    </>
  );
}

function Entries({
  entries,
}: {
  entries: readonly (readonly [kind: string, text: string, forget: () => Promise<void>])[];
}): VNode {
  if (entries.length === 0) return <p class="muted">None.</p>;
  return (
    <ul class="entries">
      {entries.map(([kind, text, forget]) => (
        <li>
          <Badge>{kind}</Badge>
          <span class="path">{oneLine(text)}</span>
          <IconButton icon={Trash2} label={`Forget ${kind} ${oneLine(text)}`} onClick={() => attempt(forget())} />
        </li>
      ))}
    </ul>
  );
}
