// The full tier's file system: an empty root that gets only what the rules name, in their order.
// Mounts go by descriptor, because commands that are already running can rename and link while this one is set up.
#include "guardian.h"
#include <linux/mount.h>

enum { DETACH = 2 };

// Hidden paths are covered with these. Nobody may open them, so tools meet an error rather than false emptiness.
static const char FILE_MASK[] = "dev/.hidden-file";
static const char FOLDER_MASK[] = "dev/.hidden-folder";

static void restrict_mount(int mount, unsigned flags, uint64_t attributes) {
  struct mount_attr change = {.attr_set = attributes | MOUNT_ATTR_NOSUID};
  must(syscall(SYS_mount_setattr, mount, "", AT_EMPTY_PATH | flags, &change, sizeof change), "restrict a mount");
}

static int copy_mounts(int place, uint64_t attributes) {
  int flags = OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE;
  int copy = must(syscall(SYS_open_tree, place, "", flags), "copy a mount");
  restrict_mount(copy, AT_RECURSIVE, attributes);
  return copy;
}

static void attach(int mount, int place, const char *path) {
  int flags = MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH;
  if (syscall(SYS_move_mount, mount, "", place, "", flags) < 0)
    fail("mount %s", path);
}

// Gives -1 for a rule that shows nothing of the machine, or whose source does not exist.
static int copy_source(const struct rule *rule) {
  static const uint64_t ATTRIBUTES[] = {
      [RULE_READ] = MOUNT_ATTR_RDONLY | MOUNT_ATTR_NODEV,
      [RULE_WRITE] = MOUNT_ATTR_NODEV,
      [RULE_SHARE] = MOUNT_ATTR_NODEV,
      [RULE_DEVICE] = MOUNT_ATTR_RDONLY,
  };
  if (rule->kind >= COUNT(ATTRIBUTES))
    return -1;
  int source = open_without_links(AT_FDCWD, rule->source);
  if (source < 0 && errno != ENOENT && errno != EACCES)
    fail("open %s", rule->source);
  if (source < 0)
    return -1;
  int copy = copy_mounts(source, ATTRIBUTES[rule->kind]);
  close(source);
  return copy;
}

// Opens the folder above `path`, taken from the working folder, and makes what is missing. Sets `name` to the last
// part.
static int make_parent(const char *path, const char **name) {
  int folder = must(open(".", O_PATH | O_CLOEXEC), "open the new root");
  *name = path + 1;
  for (const char *end; (end = strchr(*name, '/')); *name = end + 1) {
    char part[PATH_MAX];
    snprintf(part, sizeof part, "%.*s", (int)(end - *name), *name);
    mkdirat(folder, part, 0755);
    int next = openat(folder, part, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    close(folder);
    if (next < 0)
      return -1;
    folder = next;
  }
  return folder;
}

static void show(int mount, const char *path) {
  const char *name;
  int parent = make_parent(path, &name);
  if (parent < 0)
    fail("make a place for %s", path);
  // In the private home folder the place outlasts this command, and a later one must not take it for an empty file.
  if (is_folder(mount))
    mkdirat(parent, name, 0755);
  else
    mknodat(parent, name, S_IFREG, 0);
  int place = open_without_links(parent, name);
  if (place < 0)
    fail("make a place for %s", path);
  attach(mount, place, path);
  close(place);
  close(parent);
  close(mount);
}

// Links are a convenience and grant nothing, so one whose place is taken is left out.
static bool make_link(const struct rule *rule) {
  const char *name;
  int parent = make_parent(rule->path, &name);
  bool made = symlinkat(rule->source, parent, name) == 0;
  close(parent);
  return made;
}

// For the basic tier, which has no root of its own.
void make_links(const struct options *options) {
  must(chdir("/"), "enter the root folder");
  for (const struct rule *rule = options->rules; rule < options->rules + options->rule_count; rule++)
    if (rule->kind == RULE_LINK)
      make_link(rule);
}

// A pin is a mask too. The kernel refuses to rename a folder with a mount on it even when a later rule covers that
// mount, and so files can still move in and out of the folder.
static void cover(const struct rule *rule) {
  int place = open_without_links(AT_FDCWD, rule->path + 1);
  if (place < 0 && errno != ENOENT && errno != ENOTDIR)
    fail("protect %s", rule->path);
  if (place < 0)
    return;
  // A rule's own mask lies in the new root, and so can be laid again.
  const char *mask = is_folder(place) ? FOLDER_MASK : rule->source != rule->path ? rule->source + 1 : FILE_MASK;
  int source = must(rule->kind == RULE_LOCK ? dup(place) : open_without_links(AT_FDCWD, mask), "open a mask");
  int mount = copy_mounts(source, MOUNT_ATTR_RDONLY | MOUNT_ATTR_NODEV);
  attach(mount, place, rule->path);
  close(mount);
  close(source);
  close(place);
}

static bool is_uncovered(const struct rule *rule) {
  struct statx status;
  return statx(AT_FDCWD, rule->path, AT_SYMLINK_NOFOLLOW, 0, &status) == 0 &&
         !(status.stx_attributes & STATX_ATTR_MOUNT_ROOT);
}

// The kernel drops a cover when someone outside replaces the file, as editors and git do to save it.
void renew_covers(const struct options *options, bool command_runs) {
  for (const struct rule *rule = options->rules; rule < options->rules + options->rule_count; rule++) {
    if ((rule->kind != RULE_LOCK && rule->kind != RULE_HIDE) || !is_uncovered(rule))
      continue;
    use_capabilities(true);
    cover(rule);
    use_capabilities(false);
    if (command_runs)
      report("renewed %s", rule->path);
  }
}

static void mount_fresh(const char *type, const char *path, unsigned long flags, const char *settings) {
  if (mkdir(path, 0755) < 0 || syscall(SYS_mount, type, path, type, flags | MS_NOSUID, settings) < 0)
    fail("mount /%s in a user namespace", path);
}

// Leaves the new root as the working folder. Absolute paths still lead to the machine's own files.
static int create_root(void) {
  int context = must(syscall(SYS_fsopen, "tmpfs", FSOPEN_CLOEXEC), "mount in a user namespace");
  must(syscall(SYS_fsconfig, context, FSCONFIG_SET_STRING, "mode", "755", 0), "set up the new root");
  must(syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0), "create the new root");
  int root = must(syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_NODEV), "mount the new root");
  close(context);
  must(syscall(SYS_move_mount, root, "", AT_FDCWD, "/", MOVE_MOUNT_F_EMPTY_PATH), "attach the new root");
  must(fchdir(root), "enter the new root");
  must(mkdir("dev", 0755), "make /dev");
  must(mkdir(FOLDER_MASK, 0), "make a mask");
  must(mknod(FILE_MASK, S_IFREG, 0), "make a mask");
  must(symlink("pts/ptmx", "dev/ptmx"), "link /dev/ptmx");
  // Read-only, because root may write /proc/sys without any capability.
  mount_fresh("proc", "proc", MS_RDONLY | MS_NODEV | MS_NOEXEC, NULL);
  mount_fresh("devpts", "dev/pts", MS_NOEXEC, "newinstance,ptmxmode=0666,mode=0620");
  mount_fresh("tmpfs", "dev/shm", MS_NODEV, "mode=1777,size=25%");
  return root;
}

void enter_new_root(const struct options *options) {
  int *copies = allocate(NULL, options->rule_count, sizeof(int));
  for (size_t index = 0; index < options->rule_count; index++)
    copies[index] = copy_source(&options->rules[index]);
  int root = create_root();
  for (size_t index = 0; index < options->rule_count; index++) {
    const struct rule *rule = &options->rules[index];
    if (copies[index] >= 0)
      show(copies[index], rule->path);
    else if (rule->kind == RULE_LINK)
      make_link(rule);
    else if (rule->kind == RULE_PIN || rule->kind == RULE_LOCK || rule->kind == RULE_HIDE)
      cover(rule);
  }
  restrict_mount(root, 0, MOUNT_ATTR_RDONLY);
  must(syscall(SYS_pivot_root, ".", "."), "switch to the new root");
  must(syscall(SYS_umount2, ".", DETACH), "let go of the machine's root");
  close(root);
  free(copies);
}
