// Joining and cutting text that has passed the redactor.
export { clipRedacted, joinRedacted, safe } from '../security/secrets/compose.ts';
