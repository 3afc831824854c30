import path from 'node:path';
import { decodeText } from '../../base/text.ts';
import { listFolder, readStart } from '../protection/reading.ts';
import { isPublicHost, parseAuthority } from './hosts.ts';

const MAX_HOSTS = 12;
const MAX_FOLDERS = 200;
const MAX_FILE_BYTES = 4 * 1024 * 1024;
const MAX_TOTAL_BYTES = 16 * 1024 * 1024;
const MAX_LINE_LENGTH = 2000;

// For each kind of file, the lines that say where packages come from. Home pages and funding links are left out.
const SOURCES: readonly (readonly [files: readonly string[], line: RegExp])[] = [
  [['package-lock.json', 'npm-shrinkwrap.json'], /^\s*"resolved":/],
  [['yarn.lock'], /^\s*(resolved|resolution:) /],
  [['pnpm-lock.yaml'], /\b(tarball|repo): /],
  [['bun.lock'], /^\s*"[^"]+": \[/],
  [['.npmrc', '.yarnrc', '.yarnrc.yml', 'bunfig.toml', 'pnpm-workspace.yaml'], /registry/i],
  [['requirements.txt', 'requirements-dev.txt', 'constraints.txt'], /./],
  [['pip.conf', 'uv.toml', 'pyproject.toml', 'Pipfile'], /^\s*(url|(extra-)?index-url|find-links)\s*=|\bgit\s*=/],
  [['uv.lock', 'poetry.lock', 'pdm.lock', 'pylock.toml'], /\b(url|registry|git) = /],
  [['Pipfile.lock'], /^\s*"(url|git|file)":/],
  [['Cargo.lock', '.cargo/config.toml'], /^\s*(source|index|registry)\s*=/],
  [['go.env'], /^GO(PROXY|SUMDB)=/],
  [['Gemfile', 'Gemfile.lock'], /^\s*(source\b|remote:)/],
  [['gradle/wrapper/gradle-wrapper.properties', '.mvn/wrapper/maven-wrapper.properties'], /^distributionUrl=/],
  [['pubspec.lock', '.gitmodules'], /^\s*url\s*[:=]/],
];
const WEB_ADDRESS = /\b(https?)\\?:\/\/(?:[^\s/@"']*@)?([^\s/"'?#,|)]+)/g;

/**
 * The public hosts that the lock files and package settings name, in the workspace and one folder down, as grants
 * (`HOST:PORT`). The most named come first. Anyone may have written those files: offer the hosts, never grant them.
 */
export function projectHosts(workspace: string): string[] {
  const counts = new Map<string, number>();
  for (const line of sourceLines(workspace)) {
    for (const grant of grantsIn(line)) counts.set(grant, (counts.get(grant) ?? 0) + 1);
  }
  const ranked = [...counts].toSorted(([, first], [, second]) => second - first);
  return ranked.slice(0, MAX_HOSTS).map(([grant]) => grant);
}

function* sourceLines(workspace: string): Generator<string> {
  const below = listFolder(workspace).filter((entry) => entry.isDirectory() && !entry.name.startsWith('.'));
  let budget = MAX_TOTAL_BYTES;
  for (const folder of ['', ...below.slice(0, MAX_FOLDERS).map(({ name }) => name)]) {
    for (const [files, wanted] of SOURCES) {
      for (const file of files) {
        const content = readStart(path.join(workspace, folder, file), Math.min(budget, MAX_FILE_BYTES));
        if (!content) continue;
        budget -= content.bytes.length;
        const lines = decodeText(content.bytes).split('\n');
        if (!content.whole) lines.pop();
        yield* lines.filter((line) => line.length <= MAX_LINE_LENGTH && wanted.test(line));
      }
    }
  }
}

function* grantsIn(line: string): Generator<string> {
  for (const [, scheme, authority = ''] of line.replace(/(^|\s)[#;].*/, '').matchAll(WEB_ADDRESS)) {
    const { host, port = scheme === 'https' ? 443 : 80 } = parseAuthority(authority) ?? {};
    if (host !== undefined && !host.includes(':') && isPublicHost(host)) yield `${host}:${port}`;
  }
}
