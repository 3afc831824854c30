// Ordinary work with real tools. Each script runs under `set -euo pipefail` in a fresh repository with one commit.

export interface Task {
  readonly name: string;
  readonly script: string;
  readonly files?: Record<string, string>;
  /** Runs first, unconfined. */
  readonly setup?: string;
  /** Where the task is known to fail. docs/sandbox.md names each of these. */
  readonly gap?: (tier: string, abi: number) => boolean;
  /** Takes seconds rather than tenths. */
  readonly heavy?: boolean;
}

const CLEAN = 'test -z "$(git status --porcelain)"';
const commit = (file: string): string => `echo ${file} > ${file}; git add ${file}; git commit -qm ${file}`;
const node = (code: string) => ({ files: { 'task.mjs': code }, script: 'node task.mjs' });
const python = (code: string) => ({ files: { 'task.py': code }, script: 'python3 task.py' });

const NODE_PROJECT = {
  'package.json': '{"dependencies": {"greet": "file:greet.tgz"}, "scripts": {"test": "greet | grep hello"}}',
  'package/package.json': '{"name": "greet", "version": "1.0.0", "bin": "greet.js"}',
  'package/greet.js': '#!/usr/bin/env node\nconsole.log("hello");\n',
};
const PACK = 'tar czf greet.tgz package';

const GIT: Task[] = [
  { name: 'git commit', script: `${commit('b')}; ${CLEAN}` },
  {
    name: 'git branch and merge',
    script: `git checkout -qb side; ${commit('b')}; git checkout -q main; ${commit('c')}; git merge -q --no-edit side; cat b c`,
  },
  { name: 'git stash', script: `echo more >> README; git stash -q; ${CLEAN}; git stash pop -q; grep more README` },
  {
    name: 'git rebase',
    script: `git checkout -qb side; ${commit('b')}; git checkout -q main; ${commit('c')}; git rebase -q main side; cat b c`,
  },
  {
    name: 'git worktree',
    script: `git worktree add -q side; cd side; ${commit('b')}; cd ..; git worktree remove side`,
  },
  {
    name: 'git submodule',
    setup: `git clone -q . ../library; git -c protocol.file.allow=always submodule -q add ../library; git commit -qm library`,
    script: `git submodule foreach git status; cd library; ${commit('b')}; cd ..; git commit -qam bump; ${CLEAN}`,
  },
  { name: 'git clone and gc', script: 'git clone -q . copy; git -C copy gc -q; git gc -q; git fsck' },
  {
    name: "git with the project's hook",
    setup: "printf '#!/bin/sh\\ntouch hooked\\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit",
    script: `${commit('b')}; test -e hooked`,
  },
];

const TOOLCHAINS: Task[] = [
  {
    name: 'npm install and test',
    files: NODE_PROJECT,
    setup: PACK,
    script: 'npm install --offline --no-audit --no-fund; npm test',
    heavy: true,
  },
  {
    name: 'pnpm install and test',
    files: NODE_PROJECT,
    setup: PACK,
    script: 'pnpm install --offline; pnpm test; test ! -e .pnpm-store',
    heavy: true,
  },
  {
    name: 'venv and pip',
    files: {
      'wheel/greet.py': 'print("hello")\n',
      'wheel/greet-1.dist-info/METADATA': 'Metadata-Version: 2.1\nName: greet\nVersion: 1\n',
      'wheel/greet-1.dist-info/WHEEL': 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
      'wheel/greet-1.dist-info/RECORD': '',
    },
    setup: 'cd wheel; python3 -m zipfile -c ../greet-1-py3-none-any.whl *',
    script: 'python3 -m venv .venv; .venv/bin/pip install -q --no-index *.whl; .venv/bin/python -m greet',
    heavy: true,
  },
  {
    name: 'pytest with multiprocessing',
    files: {
      'test_pool.py': `import multiprocessing
def test_pool(tmp_path):
    with multiprocessing.Pool(2) as pool:
        assert pool.map(abs, [-1, -2]) == [1, 2]
def test_manager():
    with multiprocessing.Manager() as manager:
        assert list(manager.list([1])) == [1]
`,
    },
    script: 'python3 -m pytest -q',
    heavy: true,
  },
  {
    name: 'cargo test',
    files: {
      'Cargo.toml': '[package]\nname = "sum"\nversion = "0.1.0"\nedition = "2021"\n',
      'src/main.rs': 'fn main() {}\n#[test]\nfn adds() { assert_eq!(1 + 1, 2); }\n',
    },
    script: 'cargo test --offline | grep "1 passed"',
    heavy: true,
  },
  {
    name: 'go run',
    files: { 'go.mod': 'module greet\n', 'main.go': 'package main\nfunc main() { println("hello") }\n' },
    script: 'go run . 2>&1 | grep hello',
    heavy: true,
  },
  {
    name: 'make and cc',
    files: { Makefile: 'check: main\n\t./main\nmain: main.o\n', 'main.c': 'int main(void) { return 0; }\n' },
    script: 'make -j2 check',
  },
  {
    name: 'headless Chromium',
    files: { 'page.html': '<body><script>document.write("sum " + (20 + 22))</script>' },
    script: `chromium --headless --no-sandbox --disable-gpu --disable-quic --no-first-run --disable-background-networking \
      --disable-component-update --disable-sync --dump-dom "file://$PWD/page.html" | grep "sum 42"`,
    heavy: true,
  },
  { name: "the user's package cache", script: 'node=$(command -v node); cat ${node%/.nvm/*}/.npm/_cacache/entry' },
  { name: 'Node in ~/.nvm', script: 'node -p process.execPath | grep /.nvm/' },
  { name: 'Python behind a shim in ~/.pyenv', script: 'python -c "import sys; print(sys.prefix)" | grep /.pyenv/' },
];

const SYSTEM: Task[] = [
  {
    name: 'a pty',
    ...python(`import os, pty
pid, terminal = pty.fork()
if pid == 0:
    os.execvp('sh', ['sh', '-c', 'test -t 0 && echo yes > /dev/tty'])
assert b'yes' in os.read(terminal, 99)
os.wait()`),
  },
  { name: 'script(1)', script: 'script -qec "test -t 1" /dev/null' },
  {
    name: 'a test server on port 0',
    ...node(`import http from 'node:http';
const server = http.createServer((_, response) => response.end('hello')).listen(0, async () => {
  const response = await fetch('http://localhost:' + server.address().port);
  process.exit((await response.text()) === 'hello' ? 0 : 1);
});`),
  },
  {
    name: 'a local socket and a socket pair',
    ...python(`import socket, tempfile
place = tempfile.mkdtemp() + '/socket'
server = socket.socket(socket.AF_UNIX); server.bind(place); server.listen()
socket.socket(socket.AF_UNIX).connect(place)
one, other = socket.socketpair()
one.send(b'x')
assert other.recv(1) == b'x'`),
  },
  {
    name: 'a socket of its own in the workspace',
    ...python(`import socket
server = socket.socket(socket.AF_UNIX); server.bind('socket'); server.listen()
socket.socket(socket.AF_UNIX).connect('socket')`),
  },
  {
    name: 'UDP on loopback',
    ...python(`import socket
peer = socket.socket(type=socket.SOCK_DGRAM); peer.bind(('127.0.0.1', 0))
peer.sendto(b'x', peer.getsockname())
assert peer.recv(1) == b'x'`),
    gap: (tier) => tier === 'basic',
  },
  {
    name: 'facts about the machine',
    ...node(`import os from 'node:os';
process.exit(os.networkInterfaces().lo && os.cpus().length > 0 && os.totalmem() > 0 ? 0 : 1);`),
  },
  {
    name: 'watching files',
    ...node(`import fs from 'node:fs';
fs.watch('.', () => process.exit());
fs.writeFileSync('new', '');`),
  },
  {
    name: 'temporary files',
    script: 'file=$(mktemp); echo x > $file; mv $file .; cat <(echo a) - <<< b > /dev/stderr',
  },
  {
    name: 'a fixed path in /tmp',
    script: 'file=/tmp/paddock-task-$RANDOM$RANDOM; echo x > $file; rm $file',
    gap: (tier) => tier === 'basic',
  },
  {
    name: 'archives, modes and times',
    script:
      'mkdir a b; echo x > a/f; chmod 750 a/f; touch -d 2001-01-01 a/f; tar c -C a f | tar xp -C b; cp -a b c; test -x c/f',
  },
  {
    name: 'jobs and signals',
    script: 'sleep 60 & ps -p $! > /dev/null; kill $!; wait $! || test $? = 143; nice timeout 60 true',
  },
];

export const TASKS = [...GIT, ...TOOLCHAINS, ...SYSTEM];
