// Calls that make, change or remove a file. The supervisor records each and carries it out itself, in a folder that it
// holds open, so that no second thread can turn the call toward another path than the recorded one.
//
// What it cannot do just as the kernel would, such as opening a terminal or a named pipe, it lets through, and it
// records that its account is no longer exact.
#include "mediate.h"

#include <linux/openat2.h>
#include <sys/sysmacros.h>

enum action { OPEN, CREATE, OPEN_HOW, TRUNCATE, MAKE_FOLDER, MAKE_NODE, REMOVE, REMOVE_FOLDER, SYMLINK, LINK, RENAME };
enum { NONE = -1, MAX_LINKS = 40 };

// Where each call keeps its arguments. `folder` and `path` name the entry that it makes or changes.
static const struct shape {
  int number;
  enum action action;
  int folder, path, source_folder, source, flags, value;
} SHAPES[] = {
    {SYS_openat, OPEN, 0, 1, NONE, NONE, 2, 3},
    {SYS_openat2, OPEN_HOW, 0, 1, NONE, NONE, NONE, 2},
    {SYS_truncate, TRUNCATE, NONE, 0, NONE, NONE, NONE, 1},
    {SYS_mkdirat, MAKE_FOLDER, 0, 1, NONE, NONE, NONE, 2},
    {SYS_mknodat, MAKE_NODE, 0, 1, NONE, NONE, NONE, NONE},
    {SYS_unlinkat, REMOVE, 0, 1, NONE, NONE, 2, NONE},
    {SYS_symlinkat, SYMLINK, 1, 2, NONE, NONE, NONE, 0},
    {SYS_linkat, LINK, 2, 3, 0, 1, 4, NONE},
    {SYS_renameat, RENAME, 2, 3, 0, 1, NONE, NONE},
    {SYS_renameat2, RENAME, 2, 3, 0, 1, 4, NONE},
#ifdef SYS_open
    {SYS_open, OPEN, NONE, 0, NONE, NONE, 1, 2},
    {SYS_creat, CREATE, NONE, 0, NONE, NONE, NONE, 1},
    {SYS_mkdir, MAKE_FOLDER, NONE, 0, NONE, NONE, NONE, 1},
    {SYS_mknod, MAKE_NODE, NONE, 0, NONE, NONE, NONE, NONE},
    {SYS_unlink, REMOVE, NONE, 0, NONE, NONE, NONE, NONE},
    {SYS_rmdir, REMOVE_FOLDER, NONE, 0, NONE, NONE, NONE, NONE},
    {SYS_symlink, SYMLINK, NONE, 1, NONE, NONE, NONE, 0},
    {SYS_link, LINK, NONE, 1, NONE, 0, NONE, NONE},
    {SYS_rename, RENAME, NONE, 1, NONE, 0, NONE, NONE},
#endif
};

// An entry of a folder that is held open.
struct place {
  int folder;
  const char *name; // With any trailing slashes, to which the kernel gives a meaning.
  char text[PATH_MAX];
  char path[PATH_MAX];
  struct stat status;
  bool exists;
  bool is_unusual; // Reached through /proc, where the supervisor's `self` is not the caller's.
};

static bool only_watches;
// No other thread can have this id while the mask still holds, since every call of umask clears it.
static pid_t mask_owner;
static bool mask_was_set;

void stop_carrying_out(void) {
  only_watches = true;
}

static long let_through(void) {
  record_doubt(RECORD_INEXACT);
  return LET_THROUGH;
}

static void take_on_mask(pid_t thread) {
  char text[256];
  if (!mask_was_set || thread == mask_owner || read_text(text, sizeof text, "/proc/%d/status", thread) <= 0)
    return;
  const char *line = strstr(text, "\nUmask:");
  umask(line ? strtol(line + strlen("\nUmask:"), NULL, 8) : 077);
  mask_owner = thread;
}

// Splits `place->text`, and opens its folder from `base`.
static long open_parent(const struct call *call, int base, int callers_base, struct place *place) {
  char *text = place->text;
  size_t end = strlen(text);
  while (end > 0 && text[end - 1] == '/')
    end--;
  size_t start = end;
  while (start > 0 && text[start - 1] != '/')
    start--;
  char parent[PATH_MAX];
  snprintf(parent, sizeof parent, "%.*s.", end ? (int)start : 1, text);
  struct open_how how = {.flags = O_PATH | O_DIRECTORY | O_CLOEXEC, .resolve = RESOLVE_NO_MAGICLINKS};
  place->folder = result_of(syscall(SYS_openat2, base, parent, &how, sizeof how));
  if (place->folder == -ELOOP || (place->folder < 0 && !strncmp(parent, "/proc/", strlen("/proc/")))) {
    place->is_unusual = true;
    place->folder = open_as_caller(call, callers_base, parent, O_DIRECTORY);
  }
  if (place->folder < 0)
    return place->folder;

  place->name = end ? text + start : ".";
  size_t length = path_of(place->folder, place->path) ? strlen(place->path) : PATH_MAX;
  if (length + end - start + 2 > PATH_MAX) {
    place->is_unusual = true;
    return -ENAMETOOLONG;
  }
  place->is_unusual |= is_within("/proc", place->path);
  char *name = place->path + length + (length > 1);
  name[-1] = '/';
  sprintf(name, "%.*s", (int)(end - start), text + start);
  place->exists = fstatat(place->folder, *name ? name : ".", &place->status, AT_SYMLINK_NOFOLLOW) == 0;
  return place->exists || errno == ENOENT ? 0 : -errno;
}

static long locate(const struct call *call, int folder_at, int path_at, bool follows, struct place *place) {
  int folder = folder_at == NONE ? AT_FDCWD : (int)call->arguments[folder_at];
  long result = copy_path_from_caller(call, call->arguments[path_at], place->text);
  if (result == -EFAULT)
    record_doubt(RECORD_UNKNOWN); // The caller may have closed its memory to others.
  place->is_unusual = result == -EFAULT;
  if (result < 0 || !place->text[0])
    return result < 0 ? result : -ENOENT;
  int base = place->text[0] == '/' ? AT_FDCWD : open_as_caller(call, folder, "", 0);
  if (base < 0 && base != AT_FDCWD)
    return base;
  for (int links = 0;; links++) {
    result = open_parent(call, base, folder, place);
    close(base);
    if (result < 0 || !follows || place->is_unusual || !place->exists || !S_ISLNK(place->status.st_mode))
      return result;
    char target[PATH_MAX] = "";
    if (links == MAX_LINKS)
      return -ELOOP;
    place->is_unusual = readlinkat(place->folder, place->name, target, sizeof target - 1) < 0;
    if (place->is_unusual)
      return 0;
    strcpy(place->text, target);
    base = place->folder;
  }
}

static void record(const struct call *call, enum record kind, const struct place *place) {
  record_write(call->options, kind, place->path, place->exists ? &place->status : NULL);
}

// The supervisor may do more than the command, so it applies the command's rules. A rule's own path is a mount point or
// lies in a folder that the command may not change.
static long judge(const struct call *call, const struct place *place) {
  char folder[PATH_MAX];
  snprintf(folder, sizeof folder, "%.*s", (int)(strrchr(place->path, '/') - place->path), place->path);
  return is_writable(call->options, folder) ? 0 : refusal(call->options);
}

static long hand_over_file(const struct call *call, int file, int flags) {
  if (!(flags & (O_NONBLOCK | O_EXCL)))
    fcntl(file, F_SETFL, flags);
  int number = hand_over(call, file, flags & O_CLOEXEC);
  close(file);
  return number < 0 ? number : ANSWERED;
}

// Scripts write to /dev/stderr, which is a pipe and so no file.
static long reopen_pipe(const struct call *call, const struct place *place, int flags) {
  char path[PATH_MAX];
  const char *number = strstr(place->path, "/fd/");
  bool is_own =
      !strncmp(place->text, "/proc/self/fd/", strlen("/proc/self/fd/")) || !strncmp(place->text, "/dev/fd/", 8);
  int held = is_own && number ? open_as_caller(call, atoi(number + strlen("/fd/")), "", 0) : -1;
  bool is_pipe = held >= 0 && path_of(held, path) && !strncmp(path, "pipe:", strlen("pipe:"));
  snprintf(path, sizeof path, "/proc/self/fd/%d", held);
  int file = is_pipe ? open(path, flags | O_NONBLOCK | O_CLOEXEC, 0) : -1;
  close(held);
  return file < 0 ? let_through() : hand_over_file(call, file, flags);
}

static bool has_terminal(pid_t thread) {
  char text[512];
  int terminal = 1;
  const char *rest = read_text(text, sizeof text, "/proc/%d/stat", thread) > 0 ? strrchr(text, ')') : NULL;
  return !rest || sscanf(rest, ") %*c %*d %*d %*d %d", &terminal) != 1 || terminal != 0;
}

static long open_file(const struct call *call, const struct place *place, int flags, mode_t mode) {
  bool is_device = place->exists && S_ISCHR(place->status.st_mode);
  bool is_null = is_device && !strcmp(place->path, "/dev/null") && place->status.st_rdev == makedev(1, 3);
  if (place->exists && (flags & O_CREAT) && (flags & O_EXCL))
    return -EEXIST;
  if (!place->exists && !(flags & O_CREAT))
    return -ENOENT;
  // Every shell tries this.
  if (is_device && !strcmp(place->path, "/dev/tty") && !has_terminal(call->thread))
    return -ENXIO;
  if (place->exists && (S_ISDIR(place->status.st_mode) || S_ISLNK(place->status.st_mode)))
    return S_ISDIR(place->status.st_mode) ? -EISDIR : -ELOOP;
  if (place->exists && !S_ISREG(place->status.st_mode) && !is_null)
    return let_through();
  if (!is_null && !is_writable(call->options, place->path))
    return is_within("/dev", place->path) ? let_through() : refusal(call->options);
  if (place->exists && strchr(place->name, '/'))
    return -ENOTDIR;
  if (!place->exists && judge(call, place) < 0)
    return refusal(call->options);

  record(call, RECORD_FILE, place);
  take_on_mask(call->thread);
  // What is there may have been swapped for a pipe, at which the supervisor must not wait.
  int file =
      openat(place->folder, place->name, flags | O_NOFOLLOW | O_CLOEXEC | (flags & O_EXCL ? 0 : O_NONBLOCK), mode);
  return file < 0 ? -errno : hand_over_file(call, file, flags);
}

static long truncate_file(const struct call *call, const struct place *place, off_t size) {
  if (!place->exists || !S_ISREG(place->status.st_mode) || strchr(place->name, '/'))
    return !place->exists ? -ENOENT : S_ISDIR(place->status.st_mode) ? -EISDIR : -EINVAL;
  if (!is_writable(call->options, place->path))
    return refusal(call->options);
  record(call, RECORD_FILE, place);
  int file = openat(place->folder, place->name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  long result = file < 0 ? -errno : result_of(ftruncate(file, size));
  close(file);
  return result;
}

static long change_entry(const struct call *call, const struct shape *shape, const struct place *place, int flags) {
  bool removes = shape->action == REMOVE || shape->action == REMOVE_FOLDER;
  if (place->exists != removes)
    return removes ? -ENOENT : -EEXIST;
  if (judge(call, place) < 0)
    return is_within("/dev", place->path) ? let_through() : refusal(call->options);
  record(call, RECORD_ENTRY, place);
  if (removes)
    return result_of(unlinkat(place->folder, place->name, shape->action == REMOVE ? flags : AT_REMOVEDIR));
  if (shape->action == MAKE_FOLDER) {
    take_on_mask(call->thread);
    return result_of(mkdirat(place->folder, place->name, call->arguments[shape->value]));
  }
  char target[PATH_MAX];
  long result = copy_path_from_caller(call, call->arguments[shape->value], target);
  return result < 0 ? result : result_of(symlinkat(target, place->folder, place->name));
}

static long link_or_rename(const struct call *call, bool links, const struct place *from, const struct place *to,
                           int flags) {
  if (!from->exists || (links && to->exists))
    return from->exists ? -EEXIST : -ENOENT;
  if (is_within("/dev", to->path) && judge(call, to) < 0)
    return let_through();
  // As with Landlock, a program that cannot link a file copies it.
  if (judge(call, to) < 0 || judge(call, from) < 0)
    return links && judge(call, to) == 0 ? -EXDEV : refusal(call->options);
  if (links && strchr(from->name, '/'))
    return -EPERM;
  record(call, links ? RECORD_ENTRY : RECORD_TREE, from);
  record(call, links ? RECORD_ENTRY : RECORD_TREE, to);
  if (links)
    return result_of(linkat(from->folder, from->name, to->folder, to->name, 0));
  return result_of(syscall(SYS_renameat2, from->folder, from->name, to->folder, to->name, flags));
}

static long carry_out(const struct call *call, const struct shape *shape, struct place *from, struct place *to) {
  enum action action = shape->action;
  int flags = shape->flags != NONE ? call->arguments[shape->flags]
              : action == CREATE   ? O_CREAT | O_WRONLY | O_TRUNC
                                   : 0;
  if (action == OPEN_HOW && copy_from_caller(call, call->arguments[shape->value], &flags, sizeof flags) &&
      !(flags & WRITING_FLAGS))
    return let_through();
  bool opens = action <= TRUNCATE;
  bool follows = opens && !(flags & O_NOFOLLOW) && (flags & (O_CREAT | O_EXCL)) != (O_CREAT | O_EXCL);
  long result = 0;
  if (shape->source != NONE)
    result = locate(call, shape->source_folder, shape->source, action == LINK && (flags & AT_SYMLINK_FOLLOW), from);
  long other = locate(call, shape->folder, shape->path, follows, to);

  bool is_unusual = from->is_unusual || to->is_unusual || (action == LINK && (flags & ~AT_SYMLINK_FOLLOW));
  if (!only_watches && to->is_unusual && other == 0 && action == OPEN && is_within("/proc", to->path))
    return reopen_pipe(call, to, flags);
  if (only_watches || is_unusual || action == OPEN_HOW || action == MAKE_NODE) {
    enum record kind = action == RENAME ? RECORD_TREE : opens ? RECORD_FILE : RECORD_ENTRY;
    if (shape->source != NONE && result == 0)
      record(call, kind, from);
    if (other == 0)
      record(call, kind, to);
    // Before Linux 6.2, Landlock does not judge it.
    return action == TRUNCATE && call->options->abi < ABI_TRUNCATE && call->options->tier == TIER_BASIC ? -EACCES
                                                                                                        : let_through();
  }
  if (result < 0 || other < 0)
    return result < 0 ? result : other;
  if (action == TRUNCATE)
    return truncate_file(call, to, call->arguments[shape->value]);
  if (opens)
    return open_file(call, to, flags, call->arguments[shape->value]);
  return shape->source == NONE ? change_entry(call, shape, to, flags)
                               : link_or_rename(call, action == LINK, from, to, flags);
}

long mediate_write_call(const struct call *call) {
  if (!call->options->write_log)
    return -ENOSYS;
  if (call->number == SYS_umask) {
    mask_was_set = true;
    mask_owner = 0;
    return LET_THROUGH;
  }
  // A program that confines itself further would not be held to that.
  if (call->number == CALL_LANDLOCK_RESTRICT) {
    only_watches = true;
    return LET_THROUGH;
  }
  for (const struct shape *shape = SHAPES; shape < SHAPES + COUNT(SHAPES); shape++) {
    if (shape->number != call->number)
      continue;
    struct place from, to;
    from.folder = to.folder = -1;
    from.is_unusual = false;
    long result = carry_out(call, shape, &from, &to);
    close(from.folder);
    close(to.folder);
    return result;
  }
  return -ENOSYS;
}
