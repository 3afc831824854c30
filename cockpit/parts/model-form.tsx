import type { VNode } from 'preact';
import { useId, useState } from 'preact/hooks';
import { type ModelChoice, type ModelSource, describeModel } from '../../src/protocol/model-choice.ts';
import { api } from '../api.ts';
import { useAction, useResource } from '../state/hooks.ts';
import { Badge, Failure, Loaded } from './basics.tsx';
import { Field, Submit, submitted } from './form.tsx';

const OTHER: ModelSource = { name: 'Another server', provider: 'openai-compatible', models: [], isReady: false };

interface ModelFormProps {
  readonly current: Partial<ModelChoice>;
  /** Switches this chat. Without it, the choice becomes the default. */
  readonly chat?: string;
  readonly onDone: () => void;
}

export function ModelForm(props: ModelFormProps): VNode {
  const sources = useResource(() => api('GET /models', {}), []);
  return (
    <Loaded resource={sources}>{(found) => <Choices {...props} sources={withCurrent(found, props.current)} />}</Loaded>
  );
}

function withCurrent(found: readonly ModelSource[], { provider, baseUrl, model }: Partial<ModelChoice>): ModelSource[] {
  if (provider === undefined) return [...found, OTHER];
  const listed = found.find((source) => source.provider === provider && source.baseUrl === baseUrl);
  const models = [...new Set([model ?? [], listed?.models ?? []].flat())];
  const inUse = { name: 'In use', provider, baseUrl, isReady: true, ...listed, models };
  return [inUse, ...found.filter((source) => source !== listed), OTHER];
}

function Choices({ sources, chat, onDone }: ModelFormProps & { readonly sources: readonly ModelSource[] }): VNode {
  const [index, setIndex] = useState(0);
  const action = useAction();
  const listId = useId();
  const source = sources[index] ?? OTHER;
  const isHosted = source !== OTHER && source.baseUrl === undefined && source.provider !== 'local';

  async function choose(field: (name: string) => string, stop: AbortSignal): Promise<void> {
    const choice = {
      provider: source.provider,
      baseUrl: field('address').trim() || source.baseUrl,
      model: field('model').trim(),
    };
    const key = field('key').trim() || undefined;
    if (chat === undefined || key !== undefined || field('default')) {
      await api('PUT /models/default', { ...choice, key }, stop);
    }
    if (chat !== undefined) await api('PUT /chats/{chat}/model', { chat, ...choice }, stop);
    onDone();
  }

  return (
    <form
      class="stack"
      onSubmit={submitted((field) => {
        // A corrected address takes the place of one that does not answer.
        action.cancel();
        action.run((stop) => choose(field, stop));
      })}
    >
      <fieldset class="choices" aria-label="Provider">
        {sources.map((one, position) => (
          <label class="choice">
            <input type="radio" name="source" checked={position === index} onChange={() => setIndex(position)} />
            <span>
              <strong>{one.name}</strong>
              <small>{one === OTHER ? 'Any that speaks chat completions' : (one.baseUrl ?? one.models[0])}</small>
            </span>
            {one.isReady && <Badge tone="good">Ready</Badge>}
          </label>
        ))}
      </fieldset>
      <div class="stack" key={index}>
        {source === OTHER && (
          <Field label="Address">
            <input name="address" type="url" required placeholder="http://127.0.0.1:8080/v1" />
          </Field>
        )}
        <Field label="Model">
          <input
            name="model"
            required
            list={listId}
            defaultValue={source.models[0]}
            autocomplete="off"
            spellcheck={false}
          />
        </Field>
        <datalist id={listId}>
          {source.models.map((name) => (
            <option
              value={name}
              label={describeModel(source.details?.find((model) => model.name === name) ?? { name })}
            />
          ))}
        </datalist>
        {source.provider !== 'local' && source.provider !== 'ollama' && (
          <Field
            label="API key"
            hint="Stored encrypted, and sent to this address alone. A new key makes this model the default."
          >
            <input
              name="key"
              type="password"
              autocomplete="off"
              required={isHosted && !source.isReady}
              placeholder={isHosted && !source.isReady ? '' : 'Optional'}
            />
          </Field>
        )}
      </div>
      <Failure error={action.error} />
      <div class="actions">
        {chat !== undefined && (
          <label class="check">
            <input type="checkbox" name="default" /> Also for new chats
          </label>
        )}
        <Submit action={action}>{chat === undefined ? 'Test and save' : 'Switch'}</Submit>
      </div>
    </form>
  );
}
