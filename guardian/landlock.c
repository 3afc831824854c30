// The constants are spelled out, because the headers on the building machine may be older than the running kernel.
#include "guardian.h"

enum { CREATE_RULESET = 444, ADD_RULE = 445, RESTRICT_SELF = 446, ASK_VERSION = 1, PATH_BENEATH = 1 };

enum {
  EXECUTE = 1 << 0,
  WRITE_FILE = 1 << 1,
  READ_FILE = 1 << 2,
  READ_FOLDER = 1 << 3,
  REMOVE_FILE = 1 << 5,
  MAKE_CHARACTER_DEVICE = 1 << 6,
  MAKE_FILE = 1 << 8,
  MAKE_BLOCK_DEVICE = 1 << 11,
  REFER = 1 << 13,
  TRUNCATE = 1 << 14,
  DEVICE_IOCTL = 1 << 15,
  REACH_SOCKET = 1 << 16,

  FIRST_RIGHTS = REFER - 1,
  FILE_RIGHTS = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE | DEVICE_IOCTL | REACH_SOCKET,
  READING = EXECUTE | READ_FILE | READ_FOLDER,
  WRITING = (FIRST_RIGHTS | REFER | TRUNCATE) & ~(MAKE_CHARACTER_DEVICE | MAKE_BLOCK_DEVICE),
  USING_DEVICE = READ_FILE | WRITE_FILE | READ_FOLDER | TRUNCATE | DEVICE_IOCTL,
};

enum { SCOPE_ABSTRACT_SOCKETS = 1 << 0, SCOPE_SIGNALS = 1 << 1 };

static const uint64_t RIGHTS[] = {
    [RULE_READ] = READING,
    [RULE_WRITE] = WRITING,
    [RULE_SHARE] = WRITING | REACH_SOCKET,
    [RULE_DEVICE] = USING_DEVICE,
    [RULE_LIST] = READ_FOLDER,
    [RULE_UNLISTED] = READ_FILE | WRITE_FILE | MAKE_FILE | REMOVE_FILE | TRUNCATE,
};

struct ruleset {
  int descriptor;
  uint64_t handled;
};

// 0 where the kernel has none, which only the full tier can do without.
int landlock_abi(bool is_needed) {
  long abi = syscall(CREATE_RULESET, NULL, 0, ASK_VERSION);
  return abi < 0 && !is_needed ? 0 : must(abi, "use Landlock");
}

static uint64_t rights_known_to(int abi) {
  return FIRST_RIGHTS | (abi >= ABI_REFER ? REFER : 0) | (abi >= ABI_TRUNCATE ? TRUNCATE : 0) |
         (abi >= ABI_DEVICE_IOCTL ? DEVICE_IOCTL : 0) | (abi >= ABI_PATH_SOCKETS ? REACH_SOCKET : 0);
}

static struct ruleset create_ruleset(uint64_t handled, uint64_t scopes) {
  uint64_t attributes[] = {handled, 0, scopes};
  return (struct ruleset){must(syscall(CREATE_RULESET, attributes, sizeof attributes, 0), "use Landlock"), handled};
}

static long allow_descriptor(struct ruleset ruleset, int place, uint64_t rights) {
  struct __attribute__((packed)) {
    uint64_t rights;
    int32_t place;
  } rule = {rights & ruleset.handled & (is_folder(place) ? UINT64_MAX : FILE_RIGHTS), place};
  return rule.rights ? syscall(ADD_RULE, ruleset.descriptor, PATH_BENEATH, &rule, 0) : 0;
}

// A path that cannot be opened gets no rule, and so stays denied.
static void allow(struct ruleset ruleset, const char *path, uint64_t rights) {
  int place = open_without_links(AT_FDCWD, path);
  if (place < 0)
    return;
  if (allow_descriptor(ruleset, place, rights) < 0)
    fail("add a Landlock rule for %s", path);
  close(place);
}

// Programs reopen their streams as /dev/stdout. That gives no more than the open descriptor does.
static void allow_streams(struct ruleset ruleset) {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
    int mode = fcntl(stream, F_GETFL) & O_ACCMODE;
    uint64_t rights = (mode == O_WRONLY ? 0 : READ_FILE) | (mode == O_RDONLY ? 0 : WRITE_FILE | TRUNCATE);
    if (!is_folder(stream))
      allow_descriptor(ruleset, stream, rights);
  }
}

static void enforce(struct ruleset ruleset) {
  must(syscall(RESTRICT_SELF, ruleset.descriptor, 0), "enforce the Landlock rules");
  close(ruleset.descriptor);
}

void restrict_command(const struct options *options) {
  bool full = options->tier == TIER_FULL;
  // The first Landlock forbids every rename across folders. The full tier's mounts hold the same policy without that.
  if (full && options->abi < ABI_REFER)
    return;
  struct ruleset ruleset =
      create_ruleset(rights_known_to(options->abi), options->abi >= ABI_SCOPES ? SCOPE_SIGNALS : 0);
  for (const struct rule *rule = options->rules; rule < options->rules + options->rule_count; rule++)
    if (rule->kind < COUNT(RIGHTS))
      allow(ruleset, rule->path, RIGHTS[rule->kind]);
  allow(ruleset, "/proc", READING);
  allow_streams(ruleset);
  if (full) {
    allow(ruleset, "/", READ_FOLDER);
    allow(ruleset, "/dev/pts", USING_DEVICE);
    allow(ruleset, "/dev/shm", WRITING);
  }
  enforce(ruleset);
}

// The basic tier's supervisor makes the command's connections, so the limits on local sockets must bind it too.
void restrict_supervisor(const struct options *options) {
  if (options->abi < ABI_SCOPES)
    return;
  uint64_t handled = options->abi >= ABI_PATH_SOCKETS ? REACH_SOCKET | REFER : REFER;
  struct ruleset ruleset = create_ruleset(handled, SCOPE_ABSTRACT_SOCKETS);
  allow(ruleset, "/", REFER);
  for (const struct rule *rule = options->rules; rule < options->rules + options->rule_count; rule++)
    if (rule->kind == RULE_SHARE)
      allow(ruleset, rule->path, REACH_SOCKET);
  for (size_t index = 0; index < options->forward_count; index++)
    allow(ruleset, options->forwards[index].socket, REACH_SOCKET);
  enforce(ruleset);
}
