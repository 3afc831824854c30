import { Editor } from '@earendil-works/pi-tui/dist/components/editor.js';
import { CURSOR_MARKER, type TUI } from '@earendil-works/pi-tui/dist/tui.js';
import { bold, cyan, dim, plain, yellow } from './style.ts';

const ESCAPE = '\x1b';
export const PASTE_START = '\x1b[200~';
const PLACEHOLDER_TEXT = 'Describe a task, or type / for commands';
/** The editor would turn a pasted tab into spaces, which breaks a Makefile. This stands in for it. */
const TAB_SIGN = '␉';
const LIST_THEME = { selectedPrefix: cyan, selectedText: cyan, description: dim, scrollInfo: dim, noMatch: plain };

/** A command or a mention that ends at the caret. */
export const COMPLETABLE = /^\/[\w:.-]*$|(?<=^|\s)@(?:"[^"]*|\S*)$/;

/** All that the editor asks of its host. */
type EditorHost = Pick<TUI, 'terminal' | 'requestRender'>;

export class Composer extends Editor {
  constructor(host: EditorHost, onSubmit: (text: string) => void) {
    super(host as TUI, { borderColor: dim, selectList: LIST_THEME }, { paddingX: 2, autocompleteMaxVisible: 8 });
    this.focused = true;
    this.onSubmit = (text) => onSubmit(text.replaceAll(TAB_SIGN, '\t'));
  }

  get isEmpty(): boolean {
    return this.getText() === '';
  }

  /** Gives messages back, ahead of whatever has been typed since. */
  restore(messages: readonly string[]): void {
    if (messages.length === 0) return;
    const text = [...messages, this.getExpandedText()].filter(Boolean).join('\n\n');
    this.setText(text.replaceAll('\t', TAB_SIGN));
  }

  override addToHistory(text: string): void {
    super.addToHistory(text.replaceAll('\t', TAB_SIGN));
  }

  override handleInput(data: string): void {
    if (this.#hasStaleList()) super.handleInput(ESCAPE);
    super.handleInput(data.startsWith(PASTE_START) ? data.replaceAll('\t', TAB_SIGN) : data);
  }

  override render(width: number): string[] {
    const paint = this.getLines()[0]?.startsWith('!') ? yellow : cyan;
    // The editor cannot wrap a wide character in fewer columns.
    const [top = '', first = '', ...rest] = super.render(Math.max(width, 8));
    const text = this.isEmpty ? CURSOR_MARKER + dim(PLACEHOLDER_TEXT) : first.slice(2);
    return [top, `${bold(paint('›'))} ${text}`, ...rest];
  }

  /** The list of completions closes a moment after its word has ended, and would take an Enter that came sooner. */
  #hasStaleList(): boolean {
    if (!this.isShowingAutocomplete()) return false;
    const { line, col } = this.getCursor();
    return !COMPLETABLE.test(this.getLines()[line]?.slice(0, col) ?? '');
  }

  // No rules across the window: terminals differ in how they wrap those on a resize, and pieces would stay behind.
  protected override renderTopBorder(_width: number, hiddenLines: number): string {
    return hiddenLines > 0 ? dim(`  ↑ ${hiddenLines} more`) : '';
  }

  protected override renderBottomBorder(_width: number, hiddenLines: number): string {
    return hiddenLines > 0 ? dim(`  ↓ ${hiddenLines} more`) : '';
  }
}
