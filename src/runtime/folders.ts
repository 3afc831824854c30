export { findFolders } from '../config/folders.ts';
