// Stays outside the command's confinement: passes its output on, holds it to its limits, and ends what it leaves
// behind.
#include "guardian.h"
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>

enum { CHECK_INTERVAL_MS = 200, GRACE_MS = 1000 };
enum { SLOT_CONTROL, SLOT_SIGNALS, SLOT_OUTPUT, SLOT_CALLS, SLOT_MOUNTS, SLOT_COUNT };

static struct pump output;

static int64_t now_ms(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static int watch_signals(void) {
  static const int WATCHED[] = {SIGCHLD, SIGTERM, SIGINT, SIGHUP};
  sigset_t signals;
  sigemptyset(&signals);
  for (size_t index = 0; index < COUNT(WATCHED); index++)
    sigaddset(&signals, WATCHED[index]);
  sigprocmask(SIG_BLOCK, &signals, NULL);
  return must(signalfd(-1, &signals, SFD_CLOEXEC), "watch signals");
}

static void report_ending(int status) {
  if (WIFEXITED(status))
    report("exit %d", WEXITSTATUS(status));
  else
    report("signal %d", WTERMSIG(status));
}

// Reaps every child that has ended, and says whether the command is over. During a stop, that takes all its processes.
static bool reap(pid_t command, bool stopping) {
  bool ended = false;
  int status;
  pid_t pid;
  while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
    if (pid != command)
      continue;
    report_ending(status);
    ended = true;
  }
  if (stopping)
    return pid < 0;
  long left_over = ended && pid == 0 ? measure_tree().processes : 0;
  if (left_over > 0)
    report("leftover %ld", left_over);
  return ended;
}

// Resource limits would not do: root is exempt from the one on processes, and the one on memory counts address
// space that V8, Go and the sanitizers reserve without using.
static bool within_limits(const struct options *options) {
  struct usage usage = measure_tree();
  if (usage.processes > options->max_processes)
    report("limit processes");
  else if (usage.memory_mb > options->max_memory_mb)
    report("limit memory");
  else
    return true;
  return false;
}

static bool asked_to_stop(int signals) {
  struct signalfd_siginfo received;
  return read(signals, &received, sizeof received) == sizeof received && received.ssi_signo != SIGCHLD;
}

static void attend(const struct options *options, struct command command, int signals, int mounts) {
  struct pollfd slots[SLOT_COUNT] = {
      [SLOT_CONTROL] = {.fd = CONTROL, .events = POLLIN},
      [SLOT_SIGNALS] = {.fd = signals, .events = POLLIN},
      [SLOT_CALLS] = {.fd = command.notifications, .events = POLLIN},
      [SLOT_MOUNTS] = {.fd = mounts, .events = POLLPRI},
  };
  // A file that was deleted may come back later, which changes no mount.
  bool cover_was_lost = false;
  int64_t kill_at = INT64_MAX;
  for (int64_t next_check = now_ms() + CHECK_INTERVAL_MS; now_ms() < kill_at;) {
    slots[SLOT_OUTPUT] = pump_interest(&output);
    if (poll(slots, SLOT_COUNT, CHECK_INTERVAL_MS) < 0)
      continue;
    if (slots[SLOT_SIGNALS].revents && (asked_to_stop(signals) || reap(command.pid, kill_at != INT64_MAX)))
      return;
    // Once Paddock is gone, nothing watches the protected files, so the command gets no time to clean up.
    if (slots[SLOT_CONTROL].revents & ~POLLIN)
      return;
    if (slots[SLOT_CONTROL].revents) {
      slots[SLOT_CONTROL].events = 0;
      kill_at = now_ms() + GRACE_MS;
      ask_tree_to_end();
    }
    if (slots[SLOT_OUTPUT].revents)
      pump_step(&output);
    if (slots[SLOT_CALLS].revents & POLLIN)
      mediate(options, command.notifications);
    else if (slots[SLOT_CALLS].revents)
      slots[SLOT_CALLS].fd = -1;
    bool check_is_due = now_ms() >= next_check;
    cover_was_lost |= slots[SLOT_MOUNTS].revents != 0;
    if (slots[SLOT_MOUNTS].revents || (cover_was_lost && check_is_due))
      renew_covers(options, true);
    if (!check_is_due)
      continue;
    record_tick(options);
    if (!within_limits(options))
      return;
    next_check = now_ms() + CHECK_INTERVAL_MS;
  }
}

// Takes only what is in the pipe already: its other end may have been handed to another command.
static void drain_output(void) {
  fcntl(output.from, F_SETFL, O_NONBLOCK);
  while (output.from >= 0) {
    struct pollfd interest = pump_interest(&output);
    if (interest.events == POLLOUT)
      poll(&interest, 1, -1);
    pump_step(&output);
  }
}

int supervise(const struct options *options) {
  must(prctl(PR_SET_CHILD_SUBREAPER, 1), "adopt orphans");
  int signals = watch_signals();
  int mounts = options->tier == TIER_FULL ? must(open("/proc/self/mounts", O_RDONLY | O_CLOEXEC), "watch mounts") : -1;
  struct command command = launch(options);
  output.from = command.output;
  output.to = STDOUT_FILENO;
  let_go_of(STDIN_FILENO);
  attend(options, command, signals, mounts);
  end_tree(options->tier == TIER_FULL);
  record_tick(options);
  drain_output();
  // Nothing of the command is left, so Paddock need not wait while the kernel takes the namespaces apart.
  close(STDOUT_FILENO);
  close(STDERR_FILENO);
  shutdown(CONTROL, SHUT_WR);
  return 0;
}
