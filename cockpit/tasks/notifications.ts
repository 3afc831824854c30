// Desktop notifications for tasks that end or ask. They are off until the user turns them on.
import { overview } from '../state/app-state.ts';
import { navigate } from '../state/route.ts';
import { counted } from '../../src/base/wording.ts';
import { effect, signal } from '@preact/signals';

const KEY = 'paddock-notifications';
const isAllowed = (): boolean => 'Notification' in window && Notification.permission === 'granted';

export const notifies = signal(localStorage.getItem(KEY) !== null && isAllowed());

export async function toggleNotifications(): Promise<void> {
  const wants = !notifies.value;
  if (wants && 'Notification' in window) await Notification.requestPermission();
  if (wants && !isAllowed()) throw new Error('this browser does not allow notifications here');
  notifies.value = wants;
  if (wants) localStorage.setItem(KEY, 'on');
  else localStorage.removeItem(KEY);
}

let known: ReadonlyMap<string, string> | undefined;

effect(() => {
  const tasks = overview.value?.tasks;
  const newsOf = ({ state, questions }: NonNullable<typeof tasks>[number]): string =>
    questions > 0 ? `has ${counted(questions, 'question')}` : ['done', 'failed'].includes(state) ? `is ${state}` : '';
  for (const task of known && notifies.peek() ? (tasks ?? []) : []) {
    if (!newsOf(task) || known?.get(task.id) === newsOf(task)) continue;
    // With the tag, several tabs show one between them.
    const shown = new Notification(`A task ${newsOf(task)}`, { body: task.title, tag: task.id });
    shown.addEventListener('click', () => {
      window.focus();
      navigate('tasks', task.id);
    });
  }
  known = tasks && new Map(tasks.map((task) => [task.id, newsOf(task)]));
});
