// Tells Paddock which paths a command changes, so that its changes can be told from the user's. Each record is written
// before its change happens: `KIND SOURCE TIME INODE PATH` and a zero byte (src/security/sandbox/linux/write-log.ts).
#include "mediate.h"

#include <dirent.h>
#include <time.h>

static const char DEPENDENCIES[] = "/node_modules/";

static int log_file = -1;
static pid_t source;
static char last_tree[PATH_MAX];
static bool was_active;

// Call it while the machine's own files and process ids are in view.
void open_write_log(const struct options *options) {
  if (options->write_log)
    log_file = must(open(options->write_log, O_WRONLY | O_APPEND | O_CLOEXEC), "open the log of writes");
  source = getpid();
}

static void append(enum record kind, struct timespec time, ino_t inode, const char *path) {
  char record[PATH_MAX + 128];
  int length = snprintf(record, sizeof record, "%c %d %lld.%06ld %lu %s", kind, source,
                        (long long)time.tv_sec * 1000 + time.tv_nsec / 1000000, time.tv_nsec % 1000000,
                        (unsigned long)inode, path);
  // A change that is not on record would pass for the user's. Paddock takes a command that ends so for unrecorded.
  if (length >= (int)sizeof record || write(log_file, record, length + 1) != length + 1)
    fail("record a change");
}

static bool is_recorded(const struct options *options, const char *path) {
  for (const struct rule *rule = options->rules; rule < options->rules + options->rule_count; rule++)
    if (rule->kind == RULE_RECORD && is_within(rule->path, path))
      return true;
  return false;
}

// `before` is what is there now, if anything is.
void record_write(const struct options *options, enum record kind, const char *path, const struct stat *before) {
  if (log_file < 0 || !is_recorded(options, path))
    return;
  was_active = true;
  // An install would otherwise make a record for each of its files.
  const char *dependencies = strstr(path + strlen(options->folder) * is_within(options->folder, path), DEPENDENCIES);
  size_t length = dependencies ? dependencies - path + strlen(DEPENDENCIES) - 1 : 0;
  // A file there may be another name of one that matters.
  if (!dependencies || (kind == RECORD_FILE && before && before->st_nlink > 1)) {
    // A folder's time moves with whatever happens in it, and a file's with its other names.
    bool has_own_time = before && !S_ISDIR(before->st_mode) && before->st_nlink == 1;
    append(kind, has_own_time ? before->st_ctim : (struct timespec){0}, before ? before->st_ino : 0, path);
  } else if (strncmp(last_tree, path, length) != 0 || last_tree[length]) {
    snprintf(last_tree, sizeof last_tree, "%.*s", (int)length, path);
    append(RECORD_TREE, (struct timespec){0}, 0, last_tree);
  }
}

void record_doubt(enum record kind) {
  static bool said[CHAR_MAX];
  if (log_file >= 0 && (!said[kind] || kind == RECORD_UNKNOWN))
    append(kind, (struct timespec){0}, 0, "");
  said[kind] = true;
}

static void record_held_files(pid_t pid, const struct options *options) {
  char folder[64];
  snprintf(folder, sizeof folder, "/proc/%d/fd", pid);
  DIR *entries = opendir(folder);
  if (!entries)
    return;
  for (struct dirent *entry; (entry = readdir(entries));) {
    char path[PATH_MAX] = "";
    struct stat link;
    // A descriptor's link has the permissions with which it was opened.
    if (fstatat(dirfd(entries), entry->d_name, &link, AT_SYMLINK_NOFOLLOW) == 0 && (link.st_mode & S_IWUSR) &&
        readlinkat(dirfd(entries), entry->d_name, path, sizeof path - 1) > 0)
      record_write(options, RECORD_HELD, path, NULL);
  }
  closedir(entries);
}

// Says that the command has let go of all that it has changed, but for the files that it holds open for writing.
// A later change to any of the others is somebody else's.
void record_tick(const struct options *options) {
  if (!was_active)
    return;
  was_active = false;
  last_tree[0] = '\0';
  for_each_process(record_held_files, options);
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  append(RECORD_TICK, now, 0, "");
}
