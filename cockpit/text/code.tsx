import { signal } from '@preact/signals';
import { Check, Copy } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { grammars } from '../../src/frontends/views/grammars.ts';
import { attempt } from '../state/app-state.ts';
import { Plain } from './plain.tsx';

type Grammars = typeof grammars;
type TreeNode = ReturnType<Grammars['highlight']>['children'][number];

const MAX_HIGHLIGHTED_LENGTH = 20_000;
const COPIED_MS = 1500;
const loaded = signal<Grammars | undefined>(undefined);
let loading: Promise<unknown> | undefined;

interface CodeProps {
  readonly text: string;
  /** A name or a file extension. */
  readonly language?: string;
}

export function Highlighted({ text, language }: CodeProps): VNode {
  // Code stays readable without colours, so a failed load is no error.
  if (language) {
    loading ??= import('../../src/frontends/views/grammars.ts')
      .then((chunk) => (loaded.value = chunk.grammars))
      .catch(() => {});
  }
  const known = loaded.value;
  return useMemo(() => {
    const isTooLong = text.length > MAX_HIGHLIGHTED_LENGTH;
    if (!language || !known?.registered(language) || isTooLong || text.includes('[[secret:')) {
      return <Plain text={text} />;
    }
    return <>{known.highlight(language, text).children.map(draw)}</>;
  }, [text, language, known]);
}

function draw(node: TreeNode): ComponentChildren {
  if (node.type === 'text') return <Plain text={node.value} />;
  if (node.type !== 'element') return null;
  return <span class={[node.properties.className].flat().join(' ')}>{node.children.map(draw)}</span>;
}

export function CodeBlock({ text, language }: CodeProps): VNode {
  return (
    <div class="code-block">
      <pre tabIndex={0}>
        <Highlighted text={text} language={language} />
      </pre>
      <CopyButton text={text} />
    </div>
  );
}

function CopyButton({ text }: { readonly text: string }): VNode {
  const [isCopied, setCopied] = useState(false);
  async function copy(): Promise<void> {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), COPIED_MS);
  }
  return (
    <button
      type="button"
      class="icon-button copy"
      aria-label={isCopied ? 'Copied' : 'Copy'}
      onClick={() => attempt(copy())}
    >
      {isCopied ? <Check /> : <Copy />}
    </button>
  );
}
