#include "guardian.h"
#include <linux/capability.h>
#include <linux/mount.h>
#include <linux/openat2.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/prctl.h>

void report(const char *format, ...) {
  char line[PATH_MAX + 256];
  va_list values;
  va_start(values, format);
  vsnprintf(line, sizeof line - 1, format, values);
  va_end(values);
  // A path with a line break in it must not forge a second report.
  for (char *next = line; (next = strchr(next, '\n'));)
    *next = ' ';
  strcat(line, "\n");
  send(CONTROL, line, strlen(line), MSG_NOSIGNAL);
}

void fail(const char *format, ...) {
  const char *cause = strerror(errno);
  char step[PATH_MAX];
  va_list values;
  va_start(values, format);
  vsnprintf(step, sizeof step, format, values);
  va_end(values);
  report("error cannot %s: %s", step, cause);
  _exit(NOT_STARTED);
}

long must(long result, const char *step) {
  if (result < 0)
    fail("%s", step);
  return result;
}

void *allocate(void *old, size_t count, size_t size) {
  void *memory = reallocarray(old, count + 1, size);
  if (!memory)
    fail("allocate memory");
  return memory;
}

// Paddock passes paths whose links are resolved, so a link on the way was put there since.
int open_without_links(int folder, const char *path) {
  struct open_how how = {.flags = O_PATH | O_CLOEXEC | O_NOFOLLOW, .resolve = RESOLVE_NO_SYMLINKS};
  return syscall(SYS_openat2, folder, path, &how, sizeof how);
}

bool is_folder(int descriptor) {
  struct stat status;
  return fstat(descriptor, &status) == 0 && S_ISDIR(status.st_mode);
}

ssize_t read_text(char *buffer, size_t size, const char *format, ...) {
  char path[PATH_MAX];
  va_list values;
  va_start(values, format);
  vsnprintf(path, sizeof path, format, values);
  va_end(values);
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return -1;
  ssize_t length = read(file, buffer, size - 1);
  close(file);
  buffer[length < 0 ? 0 : length] = '\0';
  return length;
}

int write_text(const char *path, const char *text) {
  int file = open(path, O_WRONLY | O_CLOEXEC);
  if (file < 0)
    return -1;
  ssize_t written = write(file, text, strlen(text));
  close(file);
  return written < 0 ? -1 : 0;
}

// The other end sees a stream close only once every process has let go of it. Its number stays taken.
void let_go_of(int stream) {
  int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  dup2(nothing, stream);
  close(nothing);
}

// With no_new_privs an exec cannot raise the permitted set, so even root gets nothing back.
void drop_capabilities(void) {
  struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
  struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
  must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "give up new privileges");
  must(syscall(SYS_capset, &header, none), "drop capabilities");
}

// The full tier's supervisor keeps its capabilities for mounting, and must not have them while it acts for the command.
void use_capabilities(bool wanted) {
  struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
  struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
  must(syscall(SYS_capget, &header, sets), "read the capabilities");
  for (size_t index = 0; index < COUNT(sets); index++)
    sets[index].effective = wanted ? sets[index].permitted : 0;
  must(syscall(SYS_capset, &header, sets), "set the capabilities");
}

static void map_to_itself(const char *file, unsigned id) {
  char line[64];
  snprintf(line, sizeof line, "%u %u 1", id, id);
  must(write_text(file, line), "map the user into a user namespace");
}

// `others` must hold CLONE_NEWNS. No mount that is made in it shows outside.
void create_user_namespace(int others) {
  uid_t user = geteuid();
  gid_t group = getegid();
  must(unshare(CLONE_NEWUSER | others), "create a user namespace");
  must(write_text("/proc/self/setgroups", "deny"), "set up a user namespace");
  map_to_itself("/proc/self/uid_map", user);
  map_to_itself("/proc/self/gid_map", group);
  must(syscall(SYS_mount, NULL, "/", NULL, MS_REC | MS_SLAVE, NULL), "mount in a user namespace");
}
