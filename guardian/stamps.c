// Looks at many files for a checkpoint, several times as fast as Node can.
//
// The input has two words for each folder, each ending in a zero byte: its path, and its names joined with `/`.
// The output has four doubles for each name, which are zero unless it is a file.
#include "guardian.h"
#include <pthread.h>

enum { MAX_THREADS = 4, PIECE_BYTES = 1 << 20 };

struct stamp {
  double changed_ms, modified_ms, size, inode;
};

struct folder {
  const char *path;
  char *names;
  size_t first;
};

static struct folder *folders;
static struct stamp *stamps;
static size_t folder_count;
static _Atomic size_t next_folder;

static double milliseconds(struct timespec time) {
  // Rounded in the same steps as by Node.
  volatile double whole = time.tv_sec * 1e3;
  return whole + time.tv_nsec / 1e6;
}

static void *look(void *unused) {
  for (size_t index; (index = next_folder++) < folder_count;) {
    int folder = open(folders[index].path, O_PATH | O_DIRECTORY | O_NOFOLLOW);
    struct stamp *stamp = stamps + folders[index].first;
    for (char *name; (name = strsep(&folders[index].names, "/")); stamp++) {
      struct stat found;
      bool is_file = fstatat(folder, name, &found, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(found.st_mode);
      *stamp = is_file ? (struct stamp){milliseconds(found.st_ctim), milliseconds(found.st_mtim), found.st_size,
                                        found.st_ino}
                       : (struct stamp){0};
    }
    close(folder);
  }
  return unused;
}

int print_stamps(void) {
  char *input = NULL;
  size_t size = 0, count = 0;
  for (size_t got = 1; got > 0; size += got) {
    input = allocate(input, size + PIECE_BYTES + 2, 1);
    got = fread(input + size, 1, PIECE_BYTES, stdin);
  }
  input[size] = input[size + 1] = '\0';
  for (char *next = input; next < input + size; folder_count++) {
    if (folder_count % 1024 == 0)
      folders = allocate(folders, folder_count + 1024, sizeof *folders);
    char *names = next + strlen(next) + 1;
    folders[folder_count] = (struct folder){next, names, count++};
    for (next = names; *next; next++)
      count += *next == '/';
    next++;
  }
  stamps = allocate(NULL, count, sizeof *stamps);
  pthread_t threads[MAX_THREADS - 1];
  size_t started = 0;
  while (started < COUNT(threads) && pthread_create(threads + started, NULL, look, NULL) == 0)
    started++;
  look(NULL);
  while (started > 0)
    pthread_join(threads[--started], NULL);
  return fwrite(stamps, sizeof *stamps, count, stdout) != count || fflush(stdout) != 0;
}
