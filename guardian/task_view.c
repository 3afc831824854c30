// Shows a task's copy at the path of the user's folder, to one program and all that it starts.
#include "guardian.h"

#include <linux/mount.h>
#include <sched.h>
#include <sys/wait.h>

enum { RECURSIVE = 0x8000 };

static void enter_view(const char *folder, const char *copy, const char *originals, char **overlays) {
  create_user_namespace(CLONE_NEWNS);
  must(syscall(SYS_mount, folder, originals, NULL, MS_BIND | MS_REC, NULL), "show the originals");
  struct mount_attr read_only = {.attr_set = MOUNT_ATTR_RDONLY};
  must(syscall(SYS_mount_setattr, AT_FDCWD, originals, RECURSIVE, &read_only, sizeof read_only), "lock the originals");
  // Paddock copies a folder whose overlay has failed.
  for (; overlays[0] && overlays[1]; overlays += 2)
    syscall(SYS_mount, "overlay", overlays[0], "overlay", MS_NOSUID | MS_NODEV, overlays[1]);
  must(syscall(SYS_mount, copy, folder, NULL, MS_BIND | MS_REC, NULL), "show the copy");
}

// The words are FOLDER COPY ORIGINALS [TARGET OPTIONS]… -- PROGRAM [ARG…]. The program starts with or without the view.
int start_in_view(char **words) {
  char **command = words;
  while (*command && strcmp(*command, "--") != 0)
    command++;
  if (command - words < 3 || !*command || !command[1])
    return NOT_STARTED;
  *command++ = NULL;
  // There is no way back out of a namespace, so a child tries first.
  pid_t trial = fork();
  if (trial == 0) {
    enter_view(words[0], words[1], words[2], command - 1);
    _exit(0);
  }
  int status;
  if (trial > 0 && waitpid(trial, &status, 0) == trial && status == 0)
    enter_view(words[0], words[1], words[2], words + 3);
  execv(command[0], command);
  return NOT_STARTED;
}
