// What every command needs of macOS. No service that starts programs or holds secrets is named: Launch Services,
// Apple events, the keychain, the pasteboard and the resolver would each act for a command outside its sandbox.

/**
 * What `(deny default)` cannot be relied on to cover. The two fcntls, F_MAKECOMPRESSED and F_TRANSFEREXTENTS, change a
 * file through a read-only descriptor.
 */
const ALSO_DENIED = `(deny process-info* nvram* file-link file-clone)
(deny system-fcntl (fcntl-command 80 110))
(deny mach-lookup (xpc-service-name-prefix ""))`;

export const BASE_PROFILE = `(version 1)
(deny default)
${ALSO_DENIED}
(allow process-fork process-exec)
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
(allow sysctl-read
  (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name-prefix "kern.max") (sysctl-name-prefix "kern.usrstack") (sysctl-name-prefix "net.routetable.")
  (sysctl-name-prefix "sysctl.proc_") (sysctl-name "kern.argmax") (sysctl-name "kern.boottime")
  (sysctl-name "kern.hostname") (sysctl-name "kern.ngroups") (sysctl-name "kern.version") (sysctl-name "vm.loadavg"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.bsd.dirhelper"))
(allow ipc-posix-sem)
(allow system-socket (socket-domain AF_UNIX))
(allow file-read-metadata)
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
(allow pseudo-tty)
(allow file-read* file-write-data file-ioctl (literal "/dev/ptmx"))
(allow file-read* file-write-data file-ioctl
  (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))`;

/** For a program that was handed the user's terminal. It runs in a session of its own, without control of it. */
export const TERMINAL_RULES = '(allow file-ioctl (regex #"^/dev/ttys[0-9]+$"))';

/** Go checks certificates through it. It fetches what a certificate names, so data can leave that way. */
export const TRUST_RULES = '(allow mach-lookup (global-name "com.apple.trustd.agent"))';

export const GRAPHICS_RULES = `(allow iokit-open iokit-get-properties)
(allow mach-lookup (xpc-service-name "com.apple.MTLCompilerService") (global-name "com.apple.MTLCompilerService"))`;

/** Not all of /System, since the user's files appear again in /System/Volumes/Data. Nor Homebrew's var, with its databases. */
export const SYSTEM_PATHS = [
  ['/bin', '/sbin', '/private/etc', '/private/var/select', '/nix/store', '/opt/local', '/Applications/Xcode.app'],
  // Without it, Xcode's tools say that the licence was never accepted.
  ['/Library/Preferences/com.apple.dt.Xcode.plist'],
  ['/System/Library', '/System/Cryptexes', '/System/Volumes/Preboot/Cryptexes'],
  ['/private/var/db/dyld', '/private/var/db/timezone', '/private/var/db/xcode_select_link'],
  ['bin', 'sbin', 'lib', 'libexec', 'share'].map((name) => `/usr/${name}`),
  ['Apple', 'Developer', 'Frameworks', 'Java', 'Perl', 'Ruby'].map((name) => `/Library/${name}`),
  ['/usr/local', '/opt/homebrew'].flatMap((prefix) =>
    ['bin', 'sbin', 'lib', 'libexec', 'include', 'share', 'etc', 'opt', 'go', 'Cellar', 'Frameworks'].map(
      (name) => `${prefix}/${name}`,
    ),
  ),
].flat();
