// guardian full|basic|off [OPTION…] -- [PROGRAM [ARG…]]   runs one command (options.c)
// guardian hold full|basic SCRATCH SOCKET                 keeps what one chat's commands share (holder.c)
// guardian view FOLDER COPY ORIGINALS … -- PROGRAM        starts a task's worker (task_view.c)
// guardian copy-attributes                                from the file on its input to that on its output
// guardian serve-attributes                               does that for as many files as it is told (attributes.c)
// guardian stamps                                         looks at a workspace's files (bulk.c)
// guardian read-files MAX_BYTES                           reads them for a large checkpoint (bulk.c)
// guardian copy-files FROM TO                             fills a task's copy (bulk.c)
#include "guardian.h"
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>

// The next child is the first process of a new pid namespace, so the kernel ends all the others when it goes.
static void enter_namespaces(pid_t holder_id) {
  int holder = must(syscall(SYS_pidfd_open, holder_id, 0), "find the chat's namespaces");
  must(setns(holder, CLONE_NEWUSER | CLONE_NEWNET | CLONE_NEWNS), "join the chat's namespaces");
  close(holder);
  must(unshare(CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC), "create the command's namespaces");
}

static _Noreturn void become_supervisor(const struct options *options) {
  // Without a pid namespace, the supervisor needs the time to end the command itself.
  must(prctl(PR_SET_PDEATHSIG, options->tier == TIER_FULL ? SIGKILL : SIGTERM), "tie the supervisor to the guardian");
  if (options->tier == TIER_FULL)
    enter_new_root(options);
  if (options->tier == TIER_BASIC) {
    // The supervisor acts for the command, so it must be able to do no more than the command's user could.
    drop_capabilities();
    make_links(options);
    restrict_supervisor(options);
  }
  _exit(supervise(options));
}

// Stays behind the supervisor, so that the command ends even if it has brought the supervisor down.
int guard(struct options options) {
  // When the machine runs out of memory, the kernel should choose a command before the user's own programs.
  write_text("/proc/self/oom_score_adj", "500");
  int abi = options.tier == TIER_OFF ? 0 : landlock_abi(options.tier == TIER_BASIC);
  if (abi < options.abi)
    options.abi = abi;
  open_write_log(&options);
  if (options.tier == TIER_FULL)
    enter_namespaces(options.holder);
  must(prctl(PR_SET_CHILD_SUBREAPER, 1), "adopt orphans");
  pid_t supervisor = must(fork(), "start the supervisor");
  if (supervisor == 0)
    become_supervisor(&options);
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
    let_go_of(stream);
  int status;
  must(waitpid(supervisor, &status, 0), "wait for the supervisor");
  end_tree(false);
  return WIFEXITED(status) ? WEXITSTATUS(status) : NOT_STARTED;
}

int main(int count, char **words) {
  if (count == 2 && strcmp(words[1], "copy-attributes") == 0)
    return copy_attributes(STDIN_FILENO, STDOUT_FILENO);
  if (count == 2 && strcmp(words[1], "serve-attributes") == 0)
    return serve_attributes();
  if (count == 2 && strcmp(words[1], "stamps") == 0)
    return print_stamps();
  if (count == 3 && strcmp(words[1], "read-files") == 0)
    return print_files(strtoul(words[2], NULL, 10));
  if (count == 4 && strcmp(words[1], "copy-files") == 0)
    return copy_files(words[2], words[3]);
  if (count > 2 && strcmp(words[1], "view") == 0)
    return start_in_view(words + 2);
  if (fcntl(CONTROL, F_SETFD, FD_CLOEXEC) < 0 || count < 2) {
    fputs("This program is started by Paddock. Use `paddock exec` instead.\n", stderr);
    return NOT_STARTED;
  }
  if (count == 5 && strcmp(words[1], "hold") == 0)
    _exit(hold(words[3], words[4], strcmp(words[2], "full") == 0));
  _exit(guard(parse_options(count - 1, words + 1)));
}
