#include "mediate.h"
#include <sys/ioctl.h>
#include <sys/uio.h>

enum { ADD_AND_ANSWER = 1 << 1, WAKE_ON_SAME_CPU = 1, SMALLEST_PAGE = 4096 };
#define SET_NOTIFICATION_FLAGS SECCOMP_IOW(4, uint64_t)

long result_of(long status) {
  return status < 0 ? -errno : status;
}

// Once a caller has died, its id may belong to a stranger, and whatever was read about it is void.
static bool still_waiting(const struct call *call) {
  return ioctl(call->notifications, SECCOMP_IOCTL_NOTIF_ID_VALID, &call->id) == 0;
}

static ssize_t read_memory(const struct call *call, uint64_t address, void *buffer, size_t size) {
  // In two parts, since the next page may not exist.
  size_t first = SMALLEST_PAGE - address % SMALLEST_PAGE < size ? SMALLEST_PAGE - address % SMALLEST_PAGE : size;
  struct iovec parts[] = {{(void *)address, first}, {(void *)(address + first), size - first}};
  ssize_t length = process_vm_readv(call->thread, &(struct iovec){buffer, size}, 1, parts, COUNT(parts), 0);
  return still_waiting(call) ? length : -1;
}

bool copy_from_caller(const struct call *call, uint64_t address, void *buffer, size_t size) {
  return read_memory(call, address, buffer, size) == (ssize_t)size;
}

long copy_path_from_caller(const struct call *call, uint64_t address, char path[PATH_MAX]) {
  ssize_t length = read_memory(call, address, path, PATH_MAX);
  if (length <= 0)
    return -EFAULT;
  return memchr(path, '\0', length) ? 0 : -ENAMETOOLONG;
}

// Finds what the caller means by `path` and its descriptor `folder`. An empty path is that descriptor itself.
int open_as_caller(const struct call *call, int folder, const char *path, int flags) {
  static const char SELF[] = "/proc/self/";
  char start[64];
  if (strncmp(path, SELF, strlen(SELF)) == 0) {
    snprintf(start, sizeof start, "/proc/%d", call->thread);
    path += strlen(SELF);
  } else if (folder == AT_FDCWD || path[0] == '/') {
    snprintf(start, sizeof start, "/proc/%d/cwd", call->thread);
  } else {
    snprintf(start, sizeof start, "/proc/%d/fd/%d", call->thread, folder);
  }
  int base = open(start, O_PATH | O_CLOEXEC);
  if (base < 0)
    return errno == ENOENT ? -EBADF : -errno;
  if (!path[0])
    return base;
  int place = result_of(openat(base, path, O_PATH | O_CLOEXEC | flags));
  close(base);
  return place;
}

bool path_of(int place, char path[PATH_MAX]) {
  char alias[64];
  snprintf(alias, sizeof alias, "/proc/self/fd/%d", place);
  ssize_t length = readlink(alias, path, PATH_MAX - 1);
  path[length < 0 ? 0 : length] = '\0';
  return length > 0;
}

bool is_within(const char *folder, const char *path) {
  size_t length = strlen(folder);
  return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

// In the full tier, mounts may still keep a part of such a place read-only.
bool is_writable(const struct options *options, const char *path) {
  for (const struct rule *rule = options->rules; rule < options->rules + options->rule_count; rule++)
    if ((rule->kind == RULE_WRITE || rule->kind == RULE_SHARE) && is_within(rule->path, path))
      return true;
  return options->tier == TIER_FULL && is_within("/dev/shm", path);
}

// What the kernel would say of a place that is not writable.
long refusal(const struct options *options) {
  return options->tier == TIER_FULL ? -EROFS : -EACCES;
}

// Whether an open file lies where the command may write.
bool may_change(const struct call *call, int place) {
  char path[PATH_MAX];
  return path_of(place, path) && is_writable(call->options, path);
}

// Makes a copy of `descriptor` the call's result, and gives its number in the caller.
int hand_over(const struct call *call, int descriptor, bool close_on_exec) {
  struct seccomp_notif_addfd addition = {
      .id = call->id, .flags = ADD_AND_ANSWER, .srcfd = descriptor, .newfd_flags = close_on_exec ? O_CLOEXEC : 0};
  return result_of(ioctl(call->notifications, SECCOMP_IOCTL_NOTIF_ADDFD, &addition));
}

void begin_mediating(const struct options *options, int notifications, bool waits_killably) {
  use_capabilities(false);
  if (notifications < 0)
    record_doubt(RECORD_UNKNOWN);
  ioctl(notifications, SET_NOTIFICATION_FLAGS, WAKE_ON_SAME_CPU);
  // A call that a signal restarts would be carried out twice. And a folder that the command inherits is the machine's
  // own, without the mounts that keep parts of it read-only.
  if (!waits_killably || (options->tier == TIER_FULL && (is_folder(0) || is_folder(1) || is_folder(2))))
    stop_carrying_out();
}

void mediate(const struct options *options, int notifications) {
  struct seccomp_notif request = {0};
  if (ioctl(notifications, SECCOMP_IOCTL_NOTIF_RECV, &request) < 0)
    return;
  struct call call = {options, notifications, request.id, request.pid, request.data.nr, {0}};
  memcpy(call.arguments, request.data.args, sizeof call.arguments);
  long result = mediate_file_call(&call);
  if (result == -ENOSYS)
    result = mediate_write_call(&call);

  if (result == -ENOSYS)
    result = mediate_socket_call(&call);
  if (result == -ENOSYS)
    result = mediate_process_call(&call);
  if (result == ANSWERED)
    return;
  struct seccomp_notif_resp response = {.id = request.id};
  if (result == LET_THROUGH)
    response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
  else if (result < 0)
    response.error = result;
  else
    response.val = result;
  ioctl(notifications, SECCOMP_IOCTL_NOTIF_SEND, &response);
}
