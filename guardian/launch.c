#include "guardian.h"
#include <sys/prctl.h>
#include <sys/resource.h>

enum { MARK_CLOSE_ON_EXEC = 1 << 2, NOT_EXECUTABLE = 126, NOT_FOUND = 127 };

// Sends `descriptor` over `channel`, or receives one and gives it. It may be -1. `flag` travels with it.
static int pass_descriptor(int channel, bool sends, int descriptor, bool *flag) {
  union {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
  } control = {.header = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
  struct iovec byte = {flag, 1};
  struct msghdr message = {.msg_iov = &byte,
                           .msg_iovlen = 1,
                           .msg_control = &control,
                           .msg_controllen = sends && descriptor < 0 ? 0 : sizeof control};
  memcpy(CMSG_DATA(&control.header), &descriptor, sizeof descriptor);
  if (sends)
    return must(sendmsg(channel, &message, 0), "reach the supervisor");
  if (recvmsg(channel, &message, MSG_CMSG_CLOEXEC) > 0)
    memcpy(&descriptor, CMSG_DATA(&control.header), sizeof descriptor);
  return descriptor;
}

static bool is_mediated(const struct options *options) {
  return options->tier == TIER_BASIC || options->write_log;
}

static void connect_streams(const struct options *options, int output) {
  // Opened in here, since root could change the machine's own /dev/null through a descriptor from outside.
  if (options->no_input)
    must(dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO), "close the command's input");
  if (options->merge_output) {
    must(dup2(output, STDOUT_FILENO), "connect the command's output");
    must(dup2(output, STDERR_FILENO), "connect the command's output");
  }
  if (options->tier != TIER_OFF)
    must(syscall(CALL_CLOSE_RANGE, CONTROL, ~0U, MARK_CLOSE_ON_EXEC), "close inherited descriptors");
}

static void confine(const struct options *options, int channel) {
  // A core dump may be piped to a handler outside.
  must(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}), "turn off core dumps");
  drop_capabilities();
  restrict_command(options);
  bool waits_killably = false;
  int notifications = install_filter(options, &waits_killably);
  if (is_mediated(options))
    pass_descriptor(channel, true, notifications, &waits_killably);
}

static char **await_command(int channel) {
  if (read(channel, &(char){0}, 1) != 1)
    _exit(NOT_STARTED);
  return receive_request(&(int){0});
}

// Files may have been replaced during the wait, so the covers are renewed before the command may begin.
static void release_command(const struct options *options, int channel) {
  must(poll(&(struct pollfd){.fd = CONTROL, .events = POLLIN}, 1, -1), "wait for the command");
  renew_covers(options, false);
  // The channel closes when the request has been read. Until then, the control socket is not the supervisor's.
  if (send(channel, "", 1, MSG_NOSIGNAL) == 1)
    recv(channel, &(char){0}, 1, 0);
}

static _Noreturn void become_command(const struct options *options, int output, int channel) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  // A session of its own has no controlling terminal, so nothing can wait for an answer at /dev/tty.
  must(setsid(), "start a session");
  must(prctl(PR_SET_PDEATHSIG, SIGKILL), "tie the command to the supervisor");
  connect_streams(options, output);
  if (chdir(options->folder) < 0)
    fail("enter %s", options->folder);
  if (options->tier != TIER_OFF)
    confine(options, channel);
  char **command = options->await_command ? await_command(channel) : options->command;
  report("started");
  const char *program = command[0];
  if (!program)
    _exit(0);
  execvp(program, command);
  bool missing = errno == ENOENT;
  dprintf(STDERR_FILENO, "%s: %s\n", program, missing ? "command not found" : strerror(errno));
  _exit(missing ? NOT_FOUND : NOT_EXECUTABLE);
}

struct command launch(const struct options *options) {
  int output[] = {-1, -1};
  int channel[] = {-1, -1};
  // Node's own pipes are sockets, which a program cannot reopen as /dev/stderr.
  if (options->merge_output)
    must(pipe2(output, O_CLOEXEC), "make a pipe");
  if (is_mediated(options) || options->await_command)
    must(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel), "make a socket pair");
  pid_t pid = must(fork(), "start the command");
  if (pid == 0)
    become_command(options, output[1], channel[1]);
  close(output[1]);
  close(channel[1]);
  bool waits_killably = false;
  int notifications = is_mediated(options) ? pass_descriptor(channel[0], false, -1, &waits_killably) : -1;
  if (options->await_command)
    release_command(options, channel[0]);
  if (is_mediated(options))
    begin_mediating(options, notifications, waits_killably);
  close(channel[0]);
  return (struct command){pid, output[0], notifications};
}
