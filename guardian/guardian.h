// The guardian starts one command inside the kernel's confinement, and stays until nothing of it is left.
// Paddock decides the policy (src/security/sandbox/linux); this program only applies it.
#pragma once
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

// Paddock reads reports here, a line each. When it shuts down its sending half, the command is asked to end.
// When it closes its end, or dies, the command is killed.
enum { CONTROL = 3, NOT_STARTED = 125 };

// The headers on the building machine may be too old to name it.
enum { CALL_CLOSE_RANGE = 436 };

// The Landlock versions that brought what is named.
enum { ABI_REFER = 2, ABI_TRUNCATE = 3, ABI_DEVICE_IOCTL = 5, ABI_SCOPES = 6, ABI_PATH_SOCKETS = 9 };

enum tier { TIER_FULL, TIER_BASIC, TIER_OFF };

enum rule_kind {
  RULE_READ,
  RULE_WRITE,
  RULE_SHARE,    // As RULE_WRITE, and sockets that others made there can be reached.
  RULE_DEVICE,   // Read and written, but its attributes stay.
  RULE_LIST,     // Only the names in a folder.
  RULE_UNLISTED, // Files can be made and opened by name, but not listed.
  RULE_LINK,     // A symbolic link at `path` that leads to `source`.
  RULE_PIN,      // Cannot be renamed or removed.
  RULE_LOCK,
  RULE_HIDE,
  RULE_RECORD, // Changes below it go in the log of writes.
};

struct rule {
  enum rule_kind kind;
  const char *source; // On the machine.
  const char *path;   // Where the command finds it. In the basic tier the two are the same.
};

// A loopback address whose connections go to a socket of Paddock's.
struct forward {
  const char *address;
  int port;
  const char *socket;
};

struct options {
  enum tier tier;
  int abi;
  pid_t holder;
  const char *ledger;
  const char *write_log;
  const char *folder;
  bool merge_output;
  bool no_input;
  // The command comes in a second request, once the confinement stands. For the full tier alone.
  bool await_command;
  long max_processes;
  long max_memory_mb;
  struct rule *rules;
  size_t rule_count;
  struct forward *forwards;
  size_t forward_count;
  char **command; // Empty for a trial, which does everything but start a program.
};

// main.c
int guard(struct options options);

// attributes.c
int copy_attributes(int from, int to);
int serve_attributes(void);

// bulk.c
int print_stamps(void);
int print_files(size_t max_bytes);
int copy_files(const char *source, const char *target);

// options.c
struct options parse_options(int count, char **words);
long parse_number(const char *text, long largest);

// support.c
void report(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
long must(long result, const char *step);
void *allocate(void *old, size_t count, size_t size);
int open_without_links(int folder, const char *path);
bool is_folder(int descriptor);
ssize_t read_text(char *buffer, size_t size, const char *format, ...) __attribute__((format(printf, 3, 4)));
int write_text(const char *path, const char *text);
void drop_capabilities(void);
void use_capabilities(bool wanted);
void let_go_of(int stream);
void create_user_namespace(int others);

// task_view.c
int start_in_view(char **words);

// holder.c
int hold(const char *scratch, const char *launcher_socket, bool with_namespaces);

// launcher.c
void start_launcher(const char *socket_path);
char **receive_request(int *count);

// root.c
void enter_new_root(const struct options *options);
void make_links(const struct options *options);
void renew_covers(const struct options *options, bool command_runs);

// landlock.c
int landlock_abi(bool is_needed);
void restrict_command(const struct options *options);
void restrict_supervisor(const struct options *options);

// seccomp.c
int install_filter(const struct options *options, bool *waits_killably);

// launch.c
struct command {
  pid_t pid;
  int output;        // The merged output, or -1.
  int notifications; // System calls that await the supervisor, or -1.
};
struct command launch(const struct options *options);

// supervise.c
int supervise(const struct options *options);

// tree.c
struct usage {
  long processes;
  long memory_mb;
};
struct usage measure_tree(void);
bool is_descendant(pid_t pid);
bool is_own_group(pid_t group);
void for_each_process(void (*visit)(pid_t, const struct options *), const struct options *options);
void ask_tree_to_end(void);
void end_tree(bool owns_pid_namespace);

// relay.c
struct pump {
  int from; // -1 once it has ended.
  int to;   // A socket.
  size_t start;
  size_t end;
  char buffer[1 << 16];
};
struct pollfd pump_interest(const struct pump *pump);
void pump_step(struct pump *pump);
void join(int one, int other);
void relay(int client, const char *socket_path);
socklen_t parse_address(const char *address, int port, struct sockaddr_storage *result);
int listen_at(const char *address, int port);
int connect_to(const char *address, int port);

// mediate.c
void begin_mediating(const struct options *options, int notifications, bool waits_killably);
void mediate(const struct options *options, int notifications);

// mediate_writes.c
void stop_carrying_out(void);

// write_log.c
void open_write_log(const struct options *options);
void record_tick(const struct options *options);
