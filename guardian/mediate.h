// The supervisor answers the calls that change files and, in the basic tier, those that Landlock cannot judge.
//
// A command can change its memory and its descriptors while it waits. So a call whose safety depends on either is never
// checked and then let through: the supervisor carries it out itself, on its own copy of the arguments.
#pragma once
#include "guardian.h"
#include <linux/seccomp.h>

enum { CALL_LANDLOCK_RESTRICT = 446, CALL_FCHMODAT2 = 452 };
enum { WRITING_FLAGS = O_ACCMODE | O_CREAT | O_TRUNC };

enum record {
  RECORD_FILE = 'f',  // Opened for writing.
  RECORD_ENTRY = 'e', // Made, removed or given another mode.
  RECORD_TREE = 't',  // Moved, with all below it.
  RECORD_HELD = 'h',
  RECORD_TICK = '.',
  RECORD_INEXACT = '~', // A hostile command may have changed a path that is not recorded.
  RECORD_UNKNOWN = '?', // Any command may have.
};

// A handler gives the call's result, a negated error number, or one of these.
#define LET_THROUGH LONG_MIN
#define ANSWERED (LONG_MIN + 1)

struct call {
  const struct options *options;
  int notifications;
  uint64_t id;
  pid_t thread;
  int number;
  uint64_t arguments[6];
};

// mediate.c
bool copy_from_caller(const struct call *call, uint64_t address, void *buffer, size_t size);
long copy_path_from_caller(const struct call *call, uint64_t address, char path[PATH_MAX]);
int open_as_caller(const struct call *call, int folder, const char *path, int flags);
bool path_of(int place, char path[PATH_MAX]);
bool is_within(const char *folder, const char *path);
bool is_writable(const struct options *options, const char *path);
long refusal(const struct options *options);
bool may_change(const struct call *call, int place);
int hand_over(const struct call *call, int descriptor, bool close_on_exec);
long result_of(long status);

// Each gives -ENOSYS for a call that is not its own.
long mediate_file_call(const struct call *call);
long mediate_write_call(const struct call *call);
long mediate_socket_call(const struct call *call);
long mediate_process_call(const struct call *call);

// write_log.c
void record_write(const struct options *options, enum record kind, const char *path, const struct stat *before);
void record_doubt(enum record kind);

// ledger.c
enum listener { LISTENER_NONE, LISTENER_OURS, LISTENER_FOREIGN };
void record_listener(const char *ledger, ino_t socket);
enum listener listener_on(const char *ledger, int port);
