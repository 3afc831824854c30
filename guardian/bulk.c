// Work on many files at once, which takes Node several times as long. The input is words that end in a zero byte.
#include "guardian.h"
#include <linux/openat2.h>
#include <pthread.h>

enum { MAX_THREADS = 4, PIECE_BYTES = 1 << 20, FILES_A_JOB = 64, MAX_COPIED_BYTES = 8 << 20 };

// All zero where there is no file.
struct stamp {
  double changed_ms, modified_ms, size, inode, mode;
};

static char **words;
static size_t word_count, job_count;
static _Atomic size_t next_job;
static struct stamp *stamps;
static size_t *firsts;
static char **contents;
static int source_root, target_root;

static void read_words(void) {
  // No more than a socket takes at once, so that the reader never waits while this fills.
  static char output[1 << 16];
  setvbuf(stdout, output, _IOFBF, sizeof output);
  char *input = NULL;
  size_t size = 0;
  for (size_t got = 1; got > 0; size += got) {
    input = allocate(input, size + PIECE_BYTES, 1);
    got = fread(input + size, 1, PIECE_BYTES, stdin);
  }
  input[size] = '\0';
  for (char *next = input; next < input + size; next += strlen(next) + 1) {
    if (word_count % 1024 == 0)
      words = allocate(words, word_count + 1024, sizeof *words);
    words[word_count++] = next;
  }
}

static void *take_jobs(void *work) {
  for (size_t job; (job = next_job++) < job_count;)
    ((void (*)(size_t))work)(job);
  return NULL;
}

static void run_jobs(size_t count, size_t stamp_count, void (*work)(size_t)) {
  pthread_t threads[MAX_THREADS - 1];
  size_t started = 0;
  job_count = count;
  stamps = memset(allocate(NULL, stamp_count, sizeof *stamps), 0, stamp_count * sizeof *stamps);
  while (started < COUNT(threads) && pthread_create(threads + started, NULL, take_jobs, work) == 0)
    started++;
  take_jobs(work);
  while (started > 0)
    pthread_join(threads[--started], NULL);
  fwrite(stamps, sizeof *stamps, stamp_count, stdout);
}

static double milliseconds(struct timespec time) {
  // Rounded in the same steps as by Node.
  volatile double whole = time.tv_sec * 1e3;
  return whole + time.tv_nsec / 1e6;
}

static struct stamp stamp_of(const struct stat *file) {
  return (struct stamp){milliseconds(file->st_ctim), milliseconds(file->st_mtim), file->st_size, file->st_ino,
                        file->st_mode};
}

static void look_into(size_t job) {
  int folder = open(words[2 * job], O_PATH | O_DIRECTORY | O_NOFOLLOW);
  struct stamp *stamp = stamps + firsts[job];
  struct stat found;
  for (char *name; (name = strsep(&words[2 * job + 1], "/")); stamp++)
    if (fstatat(folder, name, &found, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(found.st_mode))
      *stamp = stamp_of(&found);
  close(folder);
}

// Each folder has two words: its path, and its names joined with `/`. Prints a stamp for each name.
int print_stamps(void) {
  read_words();
  firsts = allocate(NULL, word_count / 2, sizeof *firsts);
  size_t count = 0;
  for (size_t job = 0; job < word_count / 2; job++) {
    firsts[job] = count++;
    for (const char *next = words[2 * job + 1]; *next; next++)
      count += *next == '/';
  }
  run_jobs(word_count / 2, count, look_into);
  return fflush(stdout) != 0;
}

static double milliseconds_of(struct statx_timestamp time) {
  return milliseconds((struct timespec){time.tv_sec, time.tv_nsec});
}

// Follows no link, and does not wait at a pipe.
static int open_to_read(int root, const char *path) {
  struct open_how how = {.flags = O_RDONLY | O_NONBLOCK | O_NOCTTY, .resolve = RESOLVE_NO_SYMLINKS};
  return syscall(SYS_openat2, root, path, &how, sizeof how);
}

// Each word is the path of a file. Prints six numbers for each, and then its content. All are zero for one that is not
// a whole, regular file of at most that size, with no link on the way to it.
int print_files(size_t max_bytes) {
  read_words();
  char *content = allocate(NULL, max_bytes + 1, 1);
  for (size_t index = 0; index < word_count && !ferror(stdout); index++) {
    int from = open_to_read(AT_FDCWD, words[index]);
    struct statx file;
    if (from < 0 || statx(from, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &file) < 0 ||
        !S_ISREG(file.stx_mode) || file.stx_size > max_bytes ||
        read(from, content, max_bytes + 1) != (ssize_t)file.stx_size)
      file = (struct statx){0};
    close(from);
    const double facts[] = {file.stx_mode,
                            file.stx_size,
                            file.stx_ino,
                            file.stx_nlink,
                            milliseconds_of(file.stx_btime),
                            milliseconds_of(file.stx_mtime)};
    fwrite(facts, sizeof facts, 1, stdout);
    fwrite(content, 1, file.stx_size, stdout);
  }
  return fflush(stdout) != 0;
}

static void copy_file(size_t index) {
  int from = open_to_read(source_root, words[index]);
  struct stat file;
  bool is_read = fstat(from, &file) == 0 && S_ISREG(file.st_mode) && file.st_size <= MAX_COPIED_BYTES &&
                 read(from, contents[index] = allocate(NULL, file.st_size, 1), file.st_size + 1) == file.st_size;
  close(from);
  int to = is_read ? openat(target_root, words[index], O_WRONLY | O_CREAT | O_EXCL, file.st_mode & 0777) : -1;
  if (to < 0)
    return;
  // With the times kept, a build tool sees nothing to do again.
  const struct timespec times[] = {file.st_atim, file.st_mtim};
  mode_t mode = file.st_mode;
  if (write(to, contents[index], file.st_size) == file.st_size && futimens(to, times) == 0 && fstat(to, &file) == 0 &&
      (file.st_mode & 0777) == (mode & 0777))
    stamps[index] = stamp_of(&file);
  else
    unlinkat(target_root, words[index], 0);
  close(to);
}

static void copy_some(size_t job) {
  for (size_t index = job * FILES_A_JOB; index < word_count && index < (job + 1) * FILES_A_JOB; index++)
    copy_file(index);
}

// Each word names a small file. Prints the stamps of the copies, and then their content.
int copy_files(const char *source, const char *target) {
  read_words();
  source_root = open_without_links(AT_FDCWD, source);
  target_root = open(target, O_PATH | O_DIRECTORY);
  contents = allocate(NULL, word_count, sizeof *contents);
  umask(0);
  run_jobs((word_count + FILES_A_JOB - 1) / FILES_A_JOB, word_count, copy_some);
  for (size_t index = 0; index < word_count; index++)
    if (stamps[index].size > 0)
      fwrite(contents[index], 1, stamps[index].size, stdout);
  return fflush(stdout) != 0;
}
