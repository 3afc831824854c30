// Ordinary work with real tools. Each script runs under `set -euo pipefail` in a fresh repository with one commit.

export interface Task {
  readonly name: string;
  readonly script: string;
  readonly files?: Record<string, string>;
  /** The workspace, if that is not the repository's top. */
  readonly folder?: string;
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

const SIDE = `git checkout -qb side; ${commit('b')}; git checkout -q main; ${commit('c')}`;
const REMOTE =
  'echo .origin > .git/info/exclude; git clone -q --bare . .origin; git remote add -f origin "$PWD/.origin"';

const LIBRARY = 'echo "int seven(void) { return 7; }" | cc -shared -fPIC -xc -o ../libraries/libseven.so -';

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

  { name: 'git cherry-pick and revert', setup: SIDE, script: 'git cherry-pick side; git revert --no-edit HEAD~' },
  {
    name: 'git bisect',
    setup: SIDE,
    script: 'git bisect start HEAD HEAD~; git bisect run test ! -e c; git bisect reset',
  },
  { name: 'git format-patch and am', setup: SIDE, script: 'git format-patch -1 side --stdout | git am' },
  {
    name: 'a rebase that squashes',
    setup: `${SIDE}; ${commit('d')}`,
    script: "GIT_SEQUENCE_EDITOR='sed -i 2s/pick/fixup/' git rebase -qi HEAD~2",
  },
  {
    name: 'a merge with a conflict',
    setup: `${SIDE}; ${commit('e')}; git checkout -q side; echo x > e; git add e; git commit -qm x`,
    script: 'git merge main || git checkout --theirs e; git commit -qam merged',
  },
  { name: 'git tag, describe and archive', script: 'git tag -am one v1; git describe; git archive v1 | tar t' },
  { name: 'git mv, rm and clean', script: `${commit('b')}; git mv b c; git rm -q README; touch junk; git clean -qf` },
  {
    name: 'git push and pull',
    setup: `${REMOTE}; ${commit('b')}`,
    script: 'git push -q origin main; git reset -q --hard HEAD~; git pull -q origin main',
  },
  { name: "the user's global ignore list", script: 'touch a a.private; git add -A; git commit -qm all' },
  { name: 'an identity from includeIf', setup: 'git checkout -qb office', script: commit('b') },
  {
    name: 'git in one package',
    files: { 'part/a': '' },
    folder: 'part',
    script: 'echo x > a; git status -s . | grep a; git log -1; cat ../README',
  },
  {
    name: 'a hoisted tool',
    files: { 'part/package.json': '{"scripts": {"test": "tool"}}', 'node_modules/.bin/tool': '#!/bin/sh\ntouch ran\n' },
    folder: 'part',
    script: 'npm test',
  },
  {
    name: 'git LFS',
    setup: 'git lfs install --local; git lfs track "*.bin"; git add -A; git commit -qm lfs; git lfs ls-files',
    script: `${commit('a.bin')}; rm a.bin; git checkout a.bin; git show HEAD:a.bin | grep oid`,
  },
  {
    name: 'a .paddockignore with a byte-order mark',
    files: { '.paddockignore': '\ufeffnone\r\n' },
    script: 'touch a; git add -A; git commit -qm all',
  },
];

const TOOLCHAINS: Task[] = [
  {
    name: 'yarn install and test',
    files: NODE_PROJECT,
    setup: PACK,
    script: 'yarn install --offline; yarn test',
    heavy: true,
  },
  {
    name: 'npm workspaces',
    files: { 'package.json': '{"workspaces": ["a"]}', 'a/package.json': '{"name": "a", "version": "1.0.0"}' },
    script: 'npm install --offline --no-audit; test -L node_modules/a; npm pack -w a',
    heavy: true,
  },
  { name: 'node --test', files: { 'a.test.js': "require('node:test')('passes', () => {});" }, script: 'node --test' },
  {
    name: 'a library on LD_LIBRARY_PATH',
    setup: `${LIBRARY}; echo "int seven(void); int main(void) { return seven() - 7; }" | cc -xc - -L../libraries -lseven`,
    script: './a.out',
  },
  { name: 'a module on PYTHONPATH', setup: 'echo pass > ../libraries/greet.py', script: 'python3 -B -m greet' },
  {
    name: "Java's home and temporary folders",
    files: {
      'T.java': `import java.nio.file.*;
class T { public static void main(String[] a) throws Exception {
  Files.delete(Files.createTempFile("a", "b"));
  new java.net.DatagramSocket().close();
  Files.createDirectories(Path.of("made"));
} }`,
    },
    script: 'java T.java',
    heavy: true,
  },
  {
    name: 'a static library',
    files: { 'a.c': 'int a(void) { return 0; }\n' },
    script: 'cc -c a.c; ar rcs liba.a a.o; ranlib liba.a; strip -g liba.a; install -Dm644 liba.a out/liba.a',
  },
  {
    name: 'SQLite with its log',
    ...python(`import sqlite3
one = sqlite3.connect('a.db'); one.executescript('PRAGMA journal_mode = WAL; CREATE TABLE t (a); INSERT INTO t VALUES (1)')
assert sqlite3.connect('a.db').execute('SELECT a FROM t').fetchone() == (1,)`),
  },
  {
    name: 'editing in place',
    script: `sed -i s/A/The/ README; perl -pi.old -e s/The/One/ README; diff -u README README.old | patch README || grep The README`,
  },
  {
    name: 'a umask',
    script:
      '(umask 077; mkdir closed; touch closed/a); (umask 002; touch open); test "$(stat -c %a closed closed/a open | xargs)" = "700 600 664"',
  },
  {
    name: 'links of both kinds',
    script: 'mkdir d; ln README d/hard; ln -s ../new d/soft; echo x > d/soft; ln -sfn README d/soft; mv -T d e',
  },
  {
    name: 'a named pipe and a lock',
    script: 'mkfifo pipe; cat pipe > got & flock lock sh -c "echo x > pipe"; wait; rm pipe; grep x got',
  },
  {
    name: 'a file without a name',
    ...python(`import mmap, os, tempfile
with tempfile.TemporaryFile(dir='.') as file:
    file.write(b'x' * 10); file.flush(); mmap.mmap(file.fileno(), 10)[0] = 1
open('a', 'x').close(); os.truncate('a', 5); os.replace('a', 'b')`),
  },
  {
    name: 'odd names and a deep tree',
    script: `mkdir -p "$(seq -s/ 60)"; touch -- -a 'b c' "$(printf 'd\\377')" é; find . -name 'b c' | grep b; rm -r 1`,
  },
  {
    name: 'many writers at once',
    script: 'seq 200 | xargs -P 8 -I {} sh -c "echo {} >> log; touch f{}; rm f{}"; test $(wc -l < log) = 200',
  },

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
    script: 'file=$(mktemp); echo x > $file; mv $file kept; cat <(echo a) - <<< b > /dev/stderr',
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
