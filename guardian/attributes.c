// Node can neither read nor write extended attributes, and access control lists are kept as such.
#include "guardian.h"
#include <sys/xattr.h>

static const char ACCESS_LIST[] = "system.posix_acl_access";

// These vouch for the old content.
static bool belongs_to_content(const char *name) {
  return !strcmp(name, "security.capability") || !strcmp(name, "security.ima") || !strcmp(name, "security.evm");
}

// Gives 0 when `to` has all that `from` has.
int copy_attributes(int from, int to) {
  static char names[XATTR_LIST_MAX];
  static char value[XATTR_SIZE_MAX];
  // A new file inherits its folder's list, which the old one may not have had.
  fremovexattr(to, ACCESS_LIST);
  ssize_t length = flistxattr(from, names, sizeof names);
  if (length < 0)
    return errno != ENOTSUP;
  int failed = 0;
  for (const char *name = names; name < names + length; name += strlen(name) + 1) {
    if (belongs_to_content(name))
      continue;
    ssize_t size = fgetxattr(from, name, value, sizeof value);
    failed |= size < 0 || fsetxattr(to, name, value, size, 0) < 0;
  }
  return failed;
}

static int open_in_parent(int descriptor) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/fd/%d", getppid(), descriptor);
  return open(path, O_RDONLY | O_CLOEXEC);
}

// Each line of the input names two of Paddock's descriptors. The answer is a byte in a pipe, on which Node can block as
// it cannot on a child's own streams: 0 for a whole copy, 1 for any other.
int serve_attributes(void) {
  int answers[2];
  if (pipe(answers) < 0)
    return 1;
  dprintf(STDOUT_FILENO, "%d", answers[0]);
  for (int numbers[2]; scanf("%d %d", numbers, numbers + 1) == 2;) {
    int from = open_in_parent(numbers[0]);
    int to = open_in_parent(numbers[1]);
    char failed = from < 0 || to < 0 || copy_attributes(from, to);
    close(from);
    close(to);
    if (write(answers[1], &failed, 1) != 1)
      return 1;
  }
  return 0;
}
