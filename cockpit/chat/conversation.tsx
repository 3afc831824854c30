import type { Activity } from '../../src/protocol/chat.ts';
import { MessageSquare } from 'lucide-preact';
import type { RefObject, VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { oneLine } from '../../src/base/terminal-text.ts';
import { counted } from '../../src/base/wording.ts';
import type { Item } from '../../src/protocol/transcript.ts';
import { Empty, Spinner } from '../parts/basics.tsx';
import { Fold } from '../parts/fold.tsx';
import { Markdown } from '../text/markdown.tsx';
import { Call } from './call.tsx';
import { Notice, Prompt, TurnEnd } from './items.tsx';

const ITEMS_AT_ONCE = 150;
const NEAR_END_PIXELS = 60;

interface ConversationProps {
  readonly items: readonly Item[];
  readonly activity?: Activity;
  readonly preparing?: string;
  /** Absent for a task, whose turns cannot be rewound or undone one by one. */
  readonly chat?: string;
}

export function Conversation({ items, activity, preparing, chat }: ConversationProps): VNode {
  const scroller = useRef<HTMLDivElement>(null);
  const [wantedStart, setStart] = useState(items.length - ITEMS_AT_ONCE);
  const start = Math.max(0, wantedStart < items.length ? wantedStart : items.length - ITEMS_AT_ONCE);
  const lastPrompt = items.findLastIndex((item) => item.type === 'prompt' && !item.isMidTurn);
  useStickToEnd(scroller, lastPrompt);
  return (
    <div class="scroller" ref={scroller} tabIndex={0} role="region" aria-label="Conversation">
      <div class="column conversation">
        {start > 0 && (
          <button type="button" class="button earlier" onClick={() => setStart(start - 4 * ITEMS_AT_ONCE)}>
            Show earlier ({counted(start, 'item')})
          </button>
        )}
        {items.length === 0 && activity === 'idle' && (
          <Empty icon={MessageSquare} title="Nothing here yet">
            Describe a task below.
          </Empty>
        )}
        {items.slice(start).map((item, offset) => {
          const index = start + offset;
          const before = items[index - 1];
          const wasTyped = before?.type === 'prompt' && before.isCommand;
          return (
            <Row
              key={index}
              item={item}
              chat={chat}
              isLive={activity !== 'idle' && index > lastPrompt}
              wasTyped={wasTyped}
            />
          );
        })}
        <p class="working" role="status">
          {activity === 'working' && <Working preparing={preparing} />}
        </p>
      </div>
    </div>
  );
}

function Working({ preparing }: { readonly preparing: string | undefined }): VNode {
  return (
    <>
      <Spinner /> {preparing ? `Preparing ${oneLine(preparing)}…` : 'Working…'}
    </>
  );
}

interface RowProps {
  readonly item: Item;
  readonly chat?: string;
  readonly isLive: boolean;
  readonly wasTyped: boolean;
}

function Row(props: RowProps): VNode {
  return useMemo(() => <div class={`row row-${props.item.type}`}>{draw(props)}</div>, [props.item, props.isLive]);
}

function draw({ item, chat, isLive, wasTyped }: RowProps): VNode {
  switch (item.type) {
    case 'prompt':
      return <Prompt prompt={item} canRewind={chat !== undefined} />;
    case 'text':
      return <Markdown text={item.text} />;
    case 'reasoning':
      return (
        <Fold class="reasoning" summary="Thinking">
          <Markdown text={item.text} />
        </Fold>
      );
    case 'call':
      return <Call call={item} isLive={isLive} wasTyped={wasTyped} />;
    case 'notice':
      return <Notice notice={item} />;
    case 'end':
      return <TurnEnd end={item} chat={chat} />;
  }
}

/** Follows what arrives, until the reader scrolls up or opens something. A new prompt returns to the end. */
function useStickToEnd(scroller: RefObject<HTMLElement | null>, lastPrompt: number): void {
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return undefined;
    let sticks = true;
    let lastTop = 0;
    const listening = new AbortController();
    const onScroll = (): void => {
      const isNearEnd = element.scrollHeight - element.scrollTop - element.clientHeight < NEAR_END_PIXELS;
      sticks = isNearEnd || (sticks && element.scrollTop >= lastTop);
      lastTop = element.scrollTop;
    };
    element.addEventListener('scroll', onScroll, { signal: listening.signal });
    element.addEventListener('click', ({ target }) => (sticks &&= !(target as Element).closest('.summary, .earlier')), {
      signal: listening.signal,
    });
    const observer = new ResizeObserver(() => sticks && element.scrollTo(0, element.scrollHeight));
    for (const watched of [element, ...element.children]) observer.observe(watched);
    return () => {
      observer.disconnect();
      listening.abort();
    };
  }, [lastPrompt]);
}
