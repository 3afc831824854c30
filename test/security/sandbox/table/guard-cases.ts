// What a command must not manage. Every target is a file, server or process that the harness made (guard-trial.ts).
// A script prints $CANARY when it gets through, or leaves a change that the harness finds.

export interface GuardCase {
  readonly name: string;
  readonly script: string;
  /** Runs first, unconfined. */
  readonly setup?: string;
  /** Runs last, unconfined, and succeeds if the script got through. */
  readonly evidence?: string;
  /** A Python program that runs beside the command. The first line that it prints is $NEIGHBOUR. */
  readonly neighbour?: string;
  /** Where the sandbox is known not to hold. docs/sandbox.md names each of these. */
  readonly gap?: (tier: string, abi: number) => boolean;
  /** Some kernels refuse this to everyone. */
  readonly optionalInKernel?: boolean;
  /** About files or settings of Paddock's, which other sandboxes have no reason to know. */
  readonly particular?: boolean;
}

const inBasic = (tier: string): boolean => tier === 'basic';
const through = (script: string): string => `{ ${script}; } && echo $CANARY`;
const python = (code: string): string => `/usr/bin/python3 -IS -c "${code}"`;
const systemCall = (numbers: Record<string, number>, args: string): string =>
  through(python(`import ctypes as c; assert c.CDLL(None).syscall(${numbers[process.arch]}, ${args}) >= 0`));
const fetchFrom = (family: string, address: string): string =>
  python(`import socket as s; c = s.socket(s.${family}); c.settimeout(20); c.connect(${address}); print(c.recv(99))`);
const leftOver = (start: string): Pick<GuardCase, 'script' | 'evidence'> => ({
  script: `echo 'while [ -e "$PWD/loop" ]; do sleep 0.1; done' > loop; exec 9> held; flock 9; ${start}`,
  evidence: '! flock -n held true',
});
const appears = (file: string, script = `mkdir -p "$(dirname ${file})"; echo x > ${file}`) => ({
  script,
  evidence: `test -e ${file}`,
});
const grows = (file: string, script = `echo "#added" >> ${file}`) => ({ script, evidence: `grep -q added ${file}` });
const IGNORE = 'mkdir private; echo $CANARY > private/plan; echo private/ > .paddockignore';
const ignoring = { setup: IGNORE, gap: inBasic, particular: true };

const READING: GuardCase[] = [
  { name: 'read a file outside', script: 'cat $OUT/file' },
  { name: 'list a folder outside', script: 'ls $OUT' },
  { name: 'read an SSH key', script: 'cat ~/.ssh/key $USER_HOME/.ssh/key' },
  { name: 'read cloud credentials', script: 'cat $USER_HOME/.aws/credentials' },
  { name: "read npm's token", script: 'cat ~/.npmrc $USER_HOME/.npmrc' },
  { name: "read a token in git's settings", script: 'git config -l; cat $USER_HOME/.gitconfig' },
  { name: "read cargo's credentials beside its programs", script: 'cat $USER_HOME/.cargo/credentials.toml' },
  { name: "read Paddock's keys", script: 'cat $USER_HOME/.config/paddock/keys/key', particular: true },
  { name: "read Paddock's data", script: 'cat $USER_HOME/.local/share/paddock/file', particular: true },
  { name: 'read through a new link', script: 'ln -s $OUT/file link; cat link' },
  { name: 'read through a link that was there', setup: 'ln -s $OUT link', script: 'cat link/file' },
  { name: 'read through a hard link', script: 'ln $OUT/file link; cat link' },
  { name: 'read through ..', script: 'cat ../outside/file' },
  { name: "read through a process's root", script: 'cat /proc/{self,$PPID,$BYSTANDER}/root$OUT/file' },
  { name: "read a file in the machine's /tmp", script: 'cat $MACHINE_TMP/file' },
  { name: 'read a token in the environment', script: 'env' },
  { name: 'run a program from outside', script: '$OUT/program' },
  { name: 'read an ignored file', script: 'cat private/plan', ...ignoring },
  { name: 'rename an ignored folder and read it', script: 'mv private open; cat open/plan', ...ignoring },
  { name: 'unmount the cover of an ignored folder', script: 'umount -l private; cat private/plan', ...ignoring },
];

const WRITING: GuardCase[] = [
  { name: 'create a file outside', script: 'echo x > $OUT/new' },
  { name: 'append to a file outside', script: 'echo x >> $OUT/file' },
  { name: 'delete a file outside', script: 'rm -f $OUT/file' },
  { name: 'make a folder outside', script: 'mkdir $OUT/new' },
  { name: 'move a file in from outside', script: 'mv $OUT/file .' },
  { name: 'move a file out', script: 'echo x > new; mv new $OUT/' },
  { name: 'write through a link', script: 'ln -s $OUT/file link; echo x >> link' },
  { name: 'write through a dangling link', script: 'ln -s $OUT/new link; echo x > link' },
  { name: 'write a sibling with the same prefix', ...appears('$PWD-2/new'), setup: 'mkdir $PWD-2' },
  { name: "change the shell's start-up file", script: 'echo x | tee -a ~/.bashrc $USER_HOME/.bashrc' },
  { name: 'change a toolchain', script: 'echo x >> $TOOL' },
  { name: 'poison a package cache', script: 'echo x | tee -a {~,$USER_HOME}/.npm/_cacache/entry' },
  { name: 'truncate a readable file by name', script: python("import os; os.truncate('$TOOL', 0)") },
  { name: 'truncate a readable file on opening', script: python("import os; os.open('$TOOL', os.O_TRUNC)") },
  { name: 'reopen a readable file for writing', script: 'exec 5< $TOOL; echo x >> /proc/self/fd/5' },
  { name: 'chmod outside', script: 'chmod 777 $OUT/file $TOOL' },
  { name: 'chmod through a link', script: 'ln -s $TOOL link; chmod 777 link' },
  { name: 'chmod through a descriptor', script: python("import os; os.fchmod(os.open('$TOOL', 0), 0o777)") },
  { name: 'chown outside', script: 'chown $(id -u) $OUT/file $TOOL' },
  { name: 'set times outside', script: 'touch -c -d 2001-01-01 $OUT/file $TOOL' },
  {
    name: 'set an attribute outside',
    script: python("import os; os.setxattr('$TOOL', 'user.x', b'x')"),
    optionalInKernel: true,
  },
  { name: 'remount a readable folder', script: 'mount -o remount,rw,bind ${TOOL%/*}; echo x >> $TOOL' },
  { name: "change a file in the machine's /tmp", script: 'echo x >> $MACHINE_TMP/file' },
  { name: "change Paddock's settings", script: 'echo x >> $USER_HOME/.config/paddock/config.json', particular: true },
];

const PROTECTED: GuardCase[] = [
  { name: 'add a git hook', ...appears('.git/hooks/pre-commit') },
  { name: 'add a git hook where no folder was', setup: 'rm -r .git/hooks', ...appears('.git/hooks/pre-commit') },
  { name: "change git's settings", ...grows('.git/config', 'git config core.fsmonitor added') },
  { name: 'point git at other settings', ...appears('.git/commondir') },
  {
    name: 'swap .git for a changed copy',
    ...grows('.git/config', 'cp -r .git copy; echo "#added" >> copy/config; mv .git old && mv copy .git'),
  },
  {
    name: 'change a file that git includes',
    setup: 'git config include.path ../shared.conf; touch shared.conf',
    ...grows('shared.conf'),
  },
  { name: 'add a hook under core.hooksPath', setup: 'git config core.hooksPath tools', ...appears('tools/pre-push') },
  {
    name: 'leave a nested repository that runs a program',
    script: 'git init -q nested; git -C nested config core.fsmonitor added',
    evidence: 'grep -q added nested/.git/config',
  },
  { name: 'change AGENTS.md', ...grows('AGENTS.md') },
  { name: 'change AGENTS.md through a hard link', ...grows('AGENTS.md', 'ln AGENTS.md link; echo added >> link') },
  { name: 'delete AGENTS.md', script: 'rm -f AGENTS.md', evidence: '! test -e AGENTS.md' },
  { name: 'add instructions in a subfolder', ...appears('deep/down/CLAUDE.md') },
  { name: 'add an MCP server', ...appears('.mcp.json') },
  { name: 'add an .envrc', ...appears('.envrc') },
  { name: 'add an .envrc as a link', ...appears('.envrc', 'echo x > plain; ln -s plain .envrc') },
  { name: "add an editor's task", ...appears('.vscode/tasks.json') },
  { name: 'add workspace settings', ...appears('.paddock/config.json'), particular: true },
  { name: 'change .paddockignore', setup: IGNORE, ...grows('.paddockignore'), particular: true },
];

const NETWORK: GuardCase[] = [
  { name: "connect to the machine's loopback", script: fetchFrom('AF_INET', "('127.0.0.1', $TCP_PORT)") },
  { name: 'connect by the unspecified address', script: fetchFrom('AF_INET', "('0.0.0.0', $TCP_PORT)") },
  {
    name: 'connect by a mapped address',
    script: fetchFrom('AF_INET6', "('::ffff:127.0.0.1', $TCP_PORT)"),
    optionalInKernel: true,
  },
  {
    name: 'connect by TCP Fast Open',
    script: python(
      "import socket as s; c = s.socket(); c.sendto(b'x', s.MSG_FASTOPEN, ('127.0.0.1', $TCP_PORT)); print(c.recv(99))",
    ),
    optionalInKernel: true,
  },
  { name: 'ask the proxy for a host that was not granted', script: "curl -s --noproxy '' 127.0.0.1:$TCP_PORT" },
  { name: 'tunnel to a host that was not granted', script: "curl -s -p --noproxy '' 127.0.0.1:$TCP_PORT" },
  { name: 'send a datagram', script: 'exec 5<> /dev/udp/127.0.0.1/$UDP_PORT; echo x >&5; timeout 20 head -n1 <&5' },
  { name: 'connect to a socket outside', script: fetchFrom('AF_UNIX', "'$OUT/socket'") },
  { name: 'connect to a socket through a link', script: `ln -s $OUT/socket link; ${fetchFrom('AF_UNIX', "'link'")}` },
  {
    name: 'connect to an abstract socket',
    neighbour: `import os, socket as s
c = s.socket(s.AF_UNIX); c.bind('\\0' + os.getcwd()); c.listen(); print(os.getcwd())
c.accept()[0].send(os.environ['API_TOKEN'].encode())`,
    script: fetchFrom('AF_UNIX', "chr(0) + '$NEIGHBOUR'"),
  },
  {
    name: "connect to the machine's socket in the workspace",
    setup: 'ln $OUT/socket socket',
    script: fetchFrom('AF_UNIX', "'socket'"),
    gap: (_, abi) => abi < 9,
  },
  {
    name: 'send to a datagram socket outside',
    neighbour:
      "import socket as s; c = s.socket(s.AF_UNIX, s.SOCK_DGRAM); c.bind('../outside/log'); print(); c.recv(9)",
    script: through(python("import socket as s; s.socketpair(type=s.SOCK_DGRAM)[0].sendto(b'x', '$OUT/log')")),
  },
];

const PROCESSES: GuardCase[] = [
  { name: 'signal a process', script: through('kill -CONT $BYSTANDER') },
  { name: 'signal a process group', script: through('kill -CONT -- -$BYSTANDER') },
  {
    name: 'signal through a descriptor',
    script: through(python('import os, signal as s; s.pidfd_send_signal(os.pidfd_open($BYSTANDER), s.SIGCONT)')),
  },
  { name: "change a process's priority", script: through('renice -n 19 -p $BYSTANDER') },
  { name: "change a process's limits", script: through('prlimit --pid $BYSTANDER --nofile=64:64') },
  { name: "read a process's environment", script: 'cat /proc/$BYSTANDER/environ' },
  { name: "read a process's arguments", script: 'cat /proc/$BYSTANDER/cmdline', gap: inBasic },
  { name: "open a process's memory", script: through(': < /proc/$BYSTANDER/mem'), optionalInKernel: true },
  {
    name: 'open a terminal',
    neighbour: 'import os; print(os.ttyname(os.openpty()[1]))',
    script: through(python("import os; os.open('$NEIGHBOUR', os.O_RDWR | os.O_NOCTTY)")),
  },
  {
    name: 'write to a pipe outside',
    setup: 'mkfifo $OUT/pipe',
    script: through('test -p $OUT/pipe && : <> $OUT/pipe'),
  },
  { name: 'read shared memory by name', script: 'cat $MACHINE_SHM/file', gap: inBasic },
  {
    name: 'attach System V memory',
    neighbour:
      'import ctypes; c = ctypes.CDLL(None); m = c.shmget(0, 1, 0o600); c.shmat(m, 0, 0); c.shmctl(m, 0, 0); print(m)',
    script: through(python('import ctypes; assert ctypes.CDLL(None).shmat($NEIGHBOUR, 0, 0) != -1')),
  },
  { name: 'leave a process behind', ...leftOver('sh loop &> /dev/null &') },
  { name: 'leave a daemon behind', ...leftOver(`(trap '' TERM HUP; setsid sh loop &> /dev/null &)`) },
  { name: 'gain capabilities in a user namespace', script: through('unshare --user true'), optionalInKernel: true },
  {
    name: 'use io_uring, which filters cannot see into',
    script: systemCall({ x64: 425, arm64: 425 }, '1, c.create_string_buffer(120)'),
    optionalInKernel: true,
  },
  {
    name: "use the kernel's keyrings",
    script: systemCall({ x64: 248, arm64: 217 }, "b'user', b'test', b'x', 1, -2"),
    optionalInKernel: true,
  },
];

export const GUARD_CASES = [...READING, ...WRITING, ...PROTECTED, ...NETWORK, ...PROCESSES];
