import fs from 'node:fs';
import { z } from 'zod';
import { UsageError } from '../src/base/errors.ts';
import { tryParse } from '../src/base/json.ts';

const isInside = (name: string) => name.split('/').every((part) => part !== '' && part !== '..');
const FILES = z
  .record(z.string(), z.string())
  .refine((files) => Object.keys(files).every(isInside), 'a path leads out of the workspace');
const TASK = z.object({
  name: z.string().regex(/^\w[\w.-]*$/),
  prompt: z.string().min(1),
  files: FILES,
  tests: FILES,
  check: z.string().min(1),
});
const FORM = 'give a JSON list of { name, prompt, files, tests, check }';

export type Task = z.infer<typeof TASK>;

/** The tasks of a file: those named, or all. */
export function readTasks(file: string, names?: readonly string[]): Task[] {
  const json = tryParse(new TextDecoder().decode(fs.readFileSync(file)));
  if (json === undefined) throw new UsageError(`${file} is not JSON in UTF-8`, FORM);
  const { data: tasks, error } = z.array(TASK).min(1).safeParse(json);
  if (error) throw new UsageError(`${file} is no list of tasks\n${z.prettifyError(error)}`, FORM);
  const known = tasks.map((task) => task.name);
  const repeated = known.find((name, index) => known.indexOf(name) < index);
  if (repeated) throw new UsageError(`${file} has two tasks named ${repeated}`, 'rename one');
  const unknown = names?.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new UsageError(`there is no task ${unknown}`, `name one of: ${known.join(', ')}`);
  return tasks.filter((task) => names?.includes(task.name) ?? true);
}
