import path from 'node:path';

export const IGNORE_FILE = '.paddockignore';

/** Files and folders that some program obeys, at any depth. Lower case, since some file systems fold it. */
export const PROTECTED_NAMES = new Set(
  [
    ['.paddock', IGNORE_FILE, '.mcp.json'],
    ['agents.md', 'agents.override.md', 'claude.md', 'claude.local.md', 'gemini.md', 'copilot-instructions.md'],
    [
      '.agents',
      '.claude',
      '.codex',
      '.cursor',
      '.cursorrules',
      '.gemini',
      '.windsurf',
      '.windsurfrules',
      '.clinerules',
    ],
    ['.opencode', 'opencode.json', 'opencode.jsonc', '.aider.conf.yml'],
    ['.vscode', '.idea', '.zed', '.devcontainer', '.devcontainer.json', '.exrc', '.nvim.lua', '.dir-locals.el'],
    ['.gitconfig', '.husky', '.githooks', '.pre-commit-config.yaml'],
    ['lefthook.yml', '.lefthook.yml', 'lefthook-local.yml'],
    ['.envrc', 'mise.toml', '.mise.toml', 'mise.local.toml', '.mise.local.toml'],
    ['.profile', '.bashrc', '.bash_profile', '.bash_login', '.zshrc', '.zshenv', '.zprofile', '.zlogin'],
  ].flat(),
);

/** What git obeys inside one of its own folders. */
export const GIT_CONTROLS = new Set(['config', 'config.worktree', 'commondir', 'hooks']);
/** The parts of a git folder that hold only data, and many folders. */
export const GIT_DATA = new Set(['objects', 'refs', 'logs', 'lfs', 'rr-cache', 'annex']);

/** Known by name alone: a marker file would let a command take any folder out of the protection. */
export const DEPENDENCY_FOLDERS = new Set([
  'node_modules',
  'bower_components',
  '.pnpm-store',
  'site-packages',
  '.venv',
  '.tox',
  '.nox',
  '__pycache__',
  '.mypy_cache',
  '.gradle',
  '.terraform',
]);
/** Names that projects also use for their own code, with the entries that show a package manager's work. */
export const DEPENDENCY_MARKERS: ReadonlyMap<string, readonly string[]> = new Map([
  ['target', ['CACHEDIR.TAG']],
  ['vendor', ['modules.txt', 'autoload.php', 'bundle']],
]);

const PLAIN = /^[!-9;-~]*[!-\-/-9;-~]$/;

/** The name that a forgiving file system takes this for: NTFS drops a trailing dot or stream, HFS+ invisible marks. */
export function fold(name: string): string {
  if (PLAIN.test(name)) return name.toLowerCase();
  const visible = name.normalize('NFKC').replace(/[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]|:.*/gs, '');
  return visible.replace(/[. ]+$/, '').toLowerCase();
}

export function foldPath(target: string): string {
  return target.split(path.sep).map(fold).join(path.sep);
}

export function isProtectedName(folded: string): boolean {
  return PROTECTED_NAMES.has(folded);
}

/** `.claude/worktrees` holds whole checkouts, which are inspected like any other folder. */
export function holdsCheckouts(parent: string | undefined, name: string | undefined): boolean {
  return parent === '.claude' && name === 'worktrees';
}

/** Where in a relative path the topmost protected name stands, or -1. */
export function protectedDepth(parts: readonly string[]): number {
  const names = parts.map(fold);
  return names.findIndex(
    (name, at) => name === '.git' || (isProtectedName(name) && !holdsCheckouts(name, names[at + 1])),
  );
}
