// One holder lives as long as a chat. In the full tier it owns the user and network namespaces that every command
// joins. In both tiers it removes the scratch folder at the end, even when Paddock was killed.
#include "guardian.h"
#include <dirent.h>
#include <linux/mount.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>

enum { MAX_FORWARDS = 512, MAX_FIELDS = 4, MAX_DEPTH = 512 };

// Slot 0 is the control socket; the others are forwarded ports.
static struct pollfd watched[MAX_FORWARDS] = {{.fd = CONTROL, .events = POLLIN}};
static struct {
  char *socket;
  int inward_port; // 0 for a way out.
} forwards[MAX_FORWARDS];
static size_t watched_count = 1;

static void create_namespaces(void) {
  create_user_namespace(CLONE_NEWNET | CLONE_NEWNS);
  struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_RUNNING};
  int handle = must(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "open a socket");
  must(ioctl(handle, SIOCSIFFLAGS, &loopback), "raise the private loopback");
  close(handle);
}

// Without an address, connections come in at the socket and go to the port.
static int open_forward(const char *address, int port, const char *socket_path) {
  errno = EMFILE;
  if (watched_count == MAX_FORWARDS)
    return -1;
  int listener = address ? listen_at(address, port) : listen_at(socket_path, 0);
  if (listener < 0)
    return -1;
  watched[watched_count] = (struct pollfd){.fd = listener, .events = POLLIN};
  forwards[watched_count].socket = strdup(socket_path);
  forwards[watched_count++].inward_port = address ? 0 : port;
  return 0;
}

static int close_forwards(const char *socket_path) {
  for (size_t slot = watched_count - 1; slot > 0; slot--) {
    if (strcmp(forwards[slot].socket, socket_path) != 0)
      continue;
    close(watched[slot].fd);
    free(forwards[slot].socket);
    watched[slot] = watched[--watched_count];
    forwards[slot] = forwards[watched_count];
  }
  return 0;
}

// A server that was told `localhost` may have taken either address.
static int connect_inside(int port) {
  int server = connect_to("127.0.0.1", port);
  return server >= 0 ? server : connect_to("::1", port);
}

// Requests are lines of tab-separated fields: `open ADDRESS PORT SOCKET`, `publish PORT SOCKET`, `close SOCKET` or
// `overlay FOLDER OPTIONS`.
static int obey(char *line) {
  char *fields[MAX_FIELDS];
  size_t count = 0;
  while (line && count < MAX_FIELDS)
    fields[count++] = strsep(&line, "\t");
  if (count == 4 && strcmp(fields[0], "open") == 0)
    return open_forward(fields[1], parse_number(fields[2], UINT16_MAX), fields[3]);
  if (count == 3 && strcmp(fields[0], "publish") == 0)
    return open_forward(NULL, parse_number(fields[1], UINT16_MAX), fields[2]);
  if (count == 2 && strcmp(fields[0], "close") == 0)
    return close_forwards(fields[1]);
  if (count == 3 && strcmp(fields[0], "overlay") == 0)
    return syscall(SYS_mount, "overlay", fields[1], "overlay", MS_NOSUID | MS_NODEV, fields[2]);
  errno = EINVAL;
  return -1;
}

static bool answer_requests(void) {
  static char pending[4 * PATH_MAX];
  static size_t length;
  ssize_t received = read(CONTROL, pending + length, sizeof pending - length);
  if (received <= 0)
    return false;
  length += received;
  for (char *end; (end = memchr(pending, '\n', length));) {
    *end++ = '\0';
    if (obey(pending) < 0)
      report("error %s", strerror(errno));
    else
      report("done");
    length -= end - pending;
    memmove(pending, end, length);
  }
  return true;
}

static void serve(void) {
  while (poll(watched, watched_count, -1) >= 0) {
    for (size_t slot = 1; slot < watched_count; slot++) {
      int client = watched[slot].revents ? accept4(watched[slot].fd, NULL, NULL, SOCK_CLOEXEC) : -1;
      if (client >= 0 && forwards[slot].inward_port)
        join(connect_inside(forwards[slot].inward_port), client);
      else if (client >= 0)
        relay(client, forwards[slot].socket);
    }
    if (watched[0].revents && !answer_requests())
      return;
  }
}

// Works through descriptors alone, since a command that is still dying could swap a folder for a link.
static void remove_tree(int parent, const char *name, int depth) {
  if (unlinkat(parent, name, 0) == 0 || depth > MAX_DEPTH)
    return;
  int folder = openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW);
  if (folder < 0)
    return;
  char alias[64];
  snprintf(alias, sizeof alias, "/proc/self/fd/%d", folder);
  chmod(alias, S_IRWXU); // Go makes its module folders read-only.
  DIR *entries = opendir(alias);
  close(folder);
  if (!entries)
    return;
  for (struct dirent *entry; (entry = readdir(entries));)
    if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
      remove_tree(dirfd(entries), entry->d_name, depth + 1);
  closedir(entries);
  unlinkat(parent, name, AT_REMOVEDIR);
}

// Paddock removes the log when it is done with it. One that is left is a killed Paddock's, and undo needs it.
static void keep_write_log(int root, const char *scratch) {
  char log[PATH_MAX], wanted[PATH_MAX], kept[PATH_MAX];
  snprintf(wanted, sizeof wanted, "%s/control/writes.wanted", scratch);
  snprintf(log, sizeof log, "%s/control/writes", scratch);
  snprintf(kept, sizeof kept, "%s.writes", scratch);
  struct stat file;
  if (fstatat(root, wanted, &file, AT_SYMLINK_NOFOLLOW) == 0 && fstatat(root, log, &file, AT_SYMLINK_NOFOLLOW) == 0 &&
      file.st_size > 0)
    renameat(root, log, root, kept);
}

int hold(const char *scratch, const char *launcher_socket, bool with_namespaces) {
  int abi = landlock_abi(!with_namespaces);
  start_launcher(launcher_socket);
  // Opened before the namespaces exist, so that the removal sees none of the overlays that are mounted in them.
  int machine_root = must(open("/", O_PATH | O_CLOEXEC), "open the root folder");
  if (with_namespaces)
    create_namespaces();
  report("ready %d", abi);
  serve();
  keep_write_log(machine_root, scratch + 1);
  remove_tree(machine_root, scratch + 1, 0);
  return 0;
}
