import os from 'node:os';
import type { Actor } from '../protocol/questions.ts';

/** The user of this machine. */
export function localActor(via: Actor['via'] = 'cli'): Actor {
  try {
    return { via, name: os.userInfo().username };
  } catch {
    // In a container, a user id often has no name.
    return { via, name: `uid ${process.getuid?.()}` };
  }
}
