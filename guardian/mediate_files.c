// Modes, owners and times change only where the command may write, and it opens only its own terminals.
#include "mediate.h"
#include <dirent.h>
#include <sys/time.h>
#include <utime.h>

enum change { MODE, OWNER, NANOSECOND_TIMES, MICROSECOND_TIMES, SECOND_TIMES, SIZE };
enum { ABSENT = -1, NEVER_FOLLOWS = -2 };

// Where each call keeps its arguments.
static const struct shape {
  int number;
  enum change change;
  int descriptor;
  int path;
  int value;
  int flags;
} SHAPES[] = {
    {SYS_fchmod, MODE, 0, ABSENT, 1, ABSENT},
    {SYS_fchmodat, MODE, 0, 1, 2, ABSENT},
    {CALL_FCHMODAT2, MODE, 0, 1, 2, 3},
    {SYS_fchown, OWNER, 0, ABSENT, 1, ABSENT},
    {SYS_fchownat, OWNER, 0, 1, 2, 4},
    {SYS_utimensat, NANOSECOND_TIMES, 0, 1, 2, 3},
    {SYS_truncate, SIZE, ABSENT, 0, 1, ABSENT},
#ifdef SYS_chmod
    {SYS_chmod, MODE, ABSENT, 0, 1, ABSENT},
    {SYS_chown, OWNER, ABSENT, 0, 1, ABSENT},
    {SYS_lchown, OWNER, ABSENT, 0, 1, NEVER_FOLLOWS},
    {SYS_utime, SECOND_TIMES, ABSENT, 0, 1, ABSENT},
    {SYS_utimes, MICROSECOND_TIMES, ABSENT, 0, 1, ABSENT},
    {SYS_futimesat, MICROSECOND_TIMES, 0, 1, 2, ABSENT},
#endif
};

static int open_subject(const struct call *call, const struct shape *shape) {
  char path[PATH_MAX] = "";
  int descriptor = shape->descriptor == ABSENT ? AT_FDCWD : (int)call->arguments[shape->descriptor];
  int flags = shape->flags >= 0 ? (int)call->arguments[shape->flags] : 0;
  if (shape->path != ABSENT && (call->arguments[shape->path] || descriptor == AT_FDCWD)) {
    long status = copy_path_from_caller(call, call->arguments[shape->path], path);
    if (status < 0)
      return status;
    if (!path[0] && !(flags & AT_EMPTY_PATH))
      return -ENOENT;
  }
  bool follows = shape->flags != NEVER_FOLLOWS && !(flags & AT_SYMLINK_NOFOLLOW);
  return open_as_caller(call, descriptor, path, follows ? 0 : O_NOFOLLOW);
}

static long set_times(const struct call *call, enum change change, int place, const char *alias, uint64_t address) {
  union {
    struct timespec nanoseconds[2];
    struct timeval microseconds[2];
    struct utimbuf seconds;
  } times;
  if (!address)
    return result_of(utimensat(place, "", NULL, AT_EMPTY_PATH));
  if (!copy_from_caller(call, address, &times, change == SECOND_TIMES ? sizeof times.seconds : sizeof times))
    return -EFAULT;
  if (change == NANOSECOND_TIMES)
    return result_of(utimensat(place, "", times.nanoseconds, AT_EMPTY_PATH));
  return result_of(change == SECOND_TIMES ? utime(alias, &times.seconds) : utimes(alias, times.microseconds));
}

static long apply(const struct call *call, const struct shape *shape, int place) {
  const uint64_t *values = call->arguments + shape->value;
  char alias[64];
  snprintf(alias, sizeof alias, "/proc/self/fd/%d", place);
  switch (shape->change) {
  case MODE:
    return result_of(chmod(alias, values[0]));
  case OWNER:
    return result_of(fchownat(place, "", values[0], values[1], AT_EMPTY_PATH));
  case SIZE:
    return result_of(truncate(alias, values[0]));
  default:
    return set_times(call, shape->change, place, alias, values[0]);
  }
}

static long change_attribute(const struct call *call, const struct shape *shape) {
  int place = open_subject(call, shape);
  // There the mounts decide, and a mode alone plants nothing.
  bool only_records = call->options->tier == TIER_FULL;
  if (place < 0)
    return only_records ? LET_THROUGH : place;
  char path[PATH_MAX];
  struct stat before;
  if (shape->change == MODE && path_of(place, path) && fstat(place, &before) == 0)
    record_write(call->options, RECORD_ENTRY, path, &before);
  long result = only_records ? LET_THROUGH : may_change(call, place) ? apply(call, shape, place) : -EACCES;
  close(place);
  return result;
}

static bool holds_terminal_master(pid_t thread, int terminal) {
  char folder[64];
  char wanted[64];
  snprintf(folder, sizeof folder, "/proc/%d/fdinfo", thread);
  snprintf(wanted, sizeof wanted, "\ntty-index:\t%d\n", terminal);
  DIR *entries = opendir(folder);
  if (!entries)
    return false;
  bool found = false;
  for (struct dirent *entry; !found && (entry = readdir(entries));) {
    char text[512];
    found = read_text(text, sizeof text, "%s/%s", folder, entry->d_name) > 0 && strstr(text, wanted);
  }
  closedir(entries);
  return found;
}

// Landlock denies all of /dev/pts, which holds the user's terminals too. Any other open is left to others.
static long open_terminal(const struct call *call, uint64_t address, int flags) {
  char path[PATH_MAX];
  int terminal;
  if (!(flags & O_NOCTTY) || copy_path_from_caller(call, address, path) < 0 ||
      sscanf(path, "/dev/pts/%9d", &terminal) != 1 || !holds_terminal_master(call->thread, terminal))
    return call->options->write_log ? -ENOSYS : LET_THROUGH;
  snprintf(path, sizeof path, "/dev/pts/%d", terminal);
  int opened = open(path, O_RDWR | O_NOCTTY | O_CLOEXEC | (flags & O_NONBLOCK));
  if (opened < 0)
    return -errno;
  int number = hand_over(call, opened, flags & O_CLOEXEC);
  close(opened);
  return number < 0 ? number : ANSWERED;
}

long mediate_file_call(const struct call *call) {
  if (call->number == SYS_truncate && call->options->write_log)
    return -ENOSYS;
  for (const struct shape *shape = SHAPES; shape < SHAPES + COUNT(SHAPES); shape++)
    if (shape->number == call->number)
      return change_attribute(call, shape);
  if (call->options->tier == TIER_FULL)
    return -ENOSYS;
#ifdef SYS_open
  if (call->number == SYS_open)
    return open_terminal(call, call->arguments[0], call->arguments[1]);
#endif
  return call->number == SYS_openat ? open_terminal(call, call->arguments[1], call->arguments[2]) : -ENOSYS;
}
