import { computed, effect, signal } from '@preact/signals';
import { ApiError, type OutputOf, api } from '../api.ts';

export type Overview = OutputOf<'GET /overview'>;
export type Workspace = OutputOf<'GET /workspace'>;

export const overview = signal<Overview | undefined>(undefined);
export const isOffline = signal(false);
export const isOwner = computed(() => overview.value?.user.role === 'owner');
export const openQuestions = computed(
  () => overview.value?.tasks.reduce((sum, { questions }) => sum + questions, 0) ?? 0,
);
export const isMenuOpen = signal(false);

export async function refreshOverview(): Promise<void> {
  try {
    const fresh = await api('GET /overview', {});
    if (JSON.stringify(fresh) !== JSON.stringify(overview.peek())) overview.value = fresh;
    isOffline.value = false;
  } catch (error) {
    isOffline.value = error instanceof ApiError && error.code === 'offline';
  }
}

export function briefPath(path: string): string {
  const home = overview.peek()?.home;
  return home && `${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
}

export function folderName(path: string): string {
  return path.split('/').findLast(Boolean) ?? path;
}

export const THEMES = ['system', 'light', 'dark'] as const;
const THEME_KEY = 'paddock-theme';
export const theme = signal(THEMES.find((name) => name === localStorage.getItem(THEME_KEY)) ?? 'system');
effect(() => {
  document.documentElement.dataset.theme = theme.value;
  localStorage.setItem(THEME_KEY, theme.value);
});

const TOAST_MS = 6000;
export const toast = signal<{ readonly text: string } | { readonly error: unknown } | undefined>(undefined);
effect(() => {
  const timer =
    toast.value && 'text' in toast.value ? setTimeout(() => (toast.value = undefined), TOAST_MS) : undefined;
  return () => clearTimeout(timer);
});

/** For a click whose failure has no better place than a toast. */
export function attempt(work: Promise<unknown>): void {
  work.catch((error: unknown) => (toast.value = { error }));
}
