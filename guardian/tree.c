// The command's processes. Orphans fall to the supervisor, so they are exactly the supervisor's descendants.
#include "guardian.h"
#include <dirent.h>
#include <sys/wait.h>

enum { MAX_ANCESTORS = 1 << 16 };

struct process {
  pid_t pid;
  pid_t parent;
  pid_t group;
  long resident_pages;
  bool ours;
};

static bool read_process(pid_t pid, struct process *process) {
  char text[1024];
  *process = (struct process){.pid = pid};
  // The name comes second, in brackets, and may hold anything.
  const char *rest = read_text(text, sizeof text, "/proc/%d/stat", pid) > 0 ? strrchr(text, ')') : NULL;
  return rest && sscanf(rest, ") %*c %d %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %ld",
                        &process->parent, &process->group, &process->resident_pages) == 3;
}

bool is_descendant(pid_t pid) {
  struct process process = {.parent = pid};
  for (int step = 0; step < MAX_ANCESTORS && process.parent > 0 && read_process(process.parent, &process); step++)
    if (process.parent == getpid())
      return true;
  return false;
}

static int by_pid(const void *left, const void *right) {
  return ((const struct process *)left)->pid - ((const struct process *)right)->pid;
}

static void mark_descendants(struct process *all, size_t count) {
  pid_t self = getpid();
  for (bool grew = true; grew;) {
    grew = false;
    for (struct process *process = all; process < all + count; process++) {
      struct process *parent = bsearch(&(struct process){.pid = process->parent}, all, count, sizeof *all, by_pid);
      if (!process->ours && (process->parent == self || (parent && parent->ours)))
        process->ours = grew = true;
    }
  }
}

// Every visible process, in the order of their ids, as /proc lists them. The result lasts until the next call.
static size_t list_processes(struct process **result) {
  static struct process *all;
  static size_t room;
  size_t count = 0;
  DIR *entries = opendir("/proc");
  if (!entries)
    fail("list processes");
  for (struct dirent *entry; (entry = readdir(entries));) {
    if (count == room)
      all = allocate(all, room = room * 2 + 256, sizeof *all);
    pid_t pid = atoi(entry->d_name);
    count += pid > 0 && read_process(pid, &all[count]);
  }
  closedir(entries);
  mark_descendants(all, count);
  *result = all;
  return count;
}

// A group may outlive the process that it is named after. It lies within one session, and the command has its own.
bool is_own_group(pid_t group) {
  struct process *all;
  size_t count = list_processes(&all);
  for (struct process *process = all; process < all + count; process++)
    if (process->ours && process->group == group)
      return group != getpgrp();
  return false;
}

void for_each_process(void (*visit)(pid_t, const struct options *), const struct options *options) {
  struct process *all;
  size_t count = list_processes(&all);
  for (struct process *process = all; process < all + count; process++)
    if (process->ours)
      visit(process->pid, options);
}

struct usage measure_tree(void) {
  struct process *all;
  size_t count = list_processes(&all);
  long processes = 0;
  long pages = 0;
  for (size_t index = 0; index < count; index++) {
    processes += all[index].ours;
    pages += all[index].ours ? all[index].resident_pages : 0;
  }
  return (struct usage){processes, pages / ((1 << 20) / sysconf(_SC_PAGESIZE))};
}

// By groups, so that a shell gets the signal together with the program that it waits for, and starts no next one.
// Each group gets it once, since many programs take a second one as the order to skip their clean-up.
void ask_tree_to_end(void) {
  struct process *all;
  size_t count = list_processes(&all);
  for (struct process *process = all; process < all + count; process++) {
    pid_t group = process->group;
    if (!process->ours || group <= 1 || group == getpgrp() || !is_descendant(process->pid))
      continue;
    kill(-group, SIGTERM);
    kill(-group, SIGCONT);
    for (struct process *member = process; member < all + count; member++)
      member->ours &= member->group != group;
  }
}

// Only children are signalled: until they are reaped, their ids cannot pass to a stranger. Their own children are next.
static void kill_children(void) {
  struct process *all;
  size_t count = list_processes(&all);
  pid_t self = getpid();
  for (struct process *child = all; child < all + count; child++) {
    if (child->parent != self)
      continue;
    kill(child->pid, SIGKILL);
    if (child->group > 1 && child->group != getpgrp())
      kill(-child->group, SIGKILL);
  }
}

void end_tree(bool owns_pid_namespace) {
  for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG | __WALL)) >= 0;) {
    if (reaped > 0)
      continue;
    if (owns_pid_namespace && getpid() == 1)
      kill(-1, SIGKILL);
    else
      kill_children();
    usleep(500);
  }
}
