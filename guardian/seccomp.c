// Closes what neither Landlock nor a namespace covers. The first matching rule decides; other calls are allowed.
#include "mediate.h"
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/fs.h>
#include <linux/netlink.h>
#include <linux/sockios.h>
#include <sched.h>
#include <stddef.h>
#include <sys/ioctl.h>

#if defined(__x86_64__)
#define ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#else
#error "The guardian knows the system calls of x64 and arm64 only."
#endif

#define ALLOW SECCOMP_RET_ALLOW
#define ASK SECCOMP_RET_USER_NOTIF
#define REFUSE(error) (SECCOMP_RET_ERRNO | (error))
#define EACH(action, ...) each(action, (int[]){__VA_ARGS__}, COUNT(((int[]){__VA_ARGS__})))

// Later calls (such as setxattrat and file_setattr) have not been reviewed, so programs fall back to older ones.
enum { LAST_REVIEWED_CALL = 462, WAIT_KILLABLE = 1 << 5, SOCKET_TYPE = 0xf };

static struct sock_filter program[512];
static unsigned short length;

static void emit(uint16_t code, uint32_t value, uint8_t skip_if_true, uint8_t skip_if_false) {
  if (length == COUNT(program))
    abort();
  program[length++] = (struct sock_filter){code, skip_if_true, skip_if_false, value};
}

static void load(uint32_t offset) {
  emit(BPF_LD | BPF_W | BPF_ABS, offset, 0, 0);
}

static void each(uint32_t action, const int *calls, size_t count) {
  for (size_t index = 0; index < count; index++)
    emit(BPF_JMP | BPF_JEQ | BPF_K, calls[index], count - index - 1, index + 1 == count);
  emit(BPF_RET | BPF_K, action, 0, 0);
}

// Looks at the low half of an argument, which is all that the kernel reads of an `int`.
static void when_masked(int call, int argument, uint32_t mask, uint32_t value, uint32_t action) {
  emit(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 5);
  load(offsetof(struct seccomp_data, args) + argument * sizeof(uint64_t));
  emit(BPF_ALU | BPF_AND | BPF_K, mask, 0, 0);
  emit(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1);
  emit(BPF_RET | BPF_K, action, 0, 0);
  load(offsetof(struct seccomp_data, nr));
}

static void when(int call, int argument, uint32_t value, uint32_t action) {
  when_masked(call, argument, UINT32_MAX, value, action);
}

static void when_opening(uint32_t mask, uint32_t flags, uint32_t action) {
  when_masked(SYS_openat, 2, mask, flags, action);
#ifdef SYS_open
  when_masked(SYS_open, 1, mask, flags, action);
#endif
}

static void add_common_rules(void) {
  load(offsetof(struct seccomp_data, arch));
  emit(BPF_JMP | BPF_JEQ | BPF_K, ARCHITECTURE, 1, 0);
  emit(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS, 0, 0);
  load(offsetof(struct seccomp_data, nr));
  emit(BPF_JMP | BPF_JGT | BPF_K, LAST_REVIEWED_CALL, 0, 1);
  emit(BPF_RET | BPF_K, REFUSE(ENOSYS), 0, 0);
  // io_uring and clone3 keep their arguments where a filter cannot see them.
  EACH(REFUSE(ENOSYS), SYS_io_uring_setup, SYS_io_uring_enter, SYS_io_uring_register, SYS_clone3);
  // The user's keyrings and the kernel's log are in no namespace. The others are common ways into kernel bugs.
  EACH(REFUSE(EPERM), SYS_keyctl, SYS_add_key, SYS_request_key, SYS_syslog, SYS_bpf, SYS_perf_event_open,
       SYS_userfaultfd, SYS_open_by_handle_at, SYS_setns);
  // A user namespace of its own would give the command capabilities again.
  when_masked(SYS_clone, 0, CLONE_NEWUSER, CLONE_NEWUSER, REFUSE(EPERM));
  when_masked(SYS_unshare, 0, CLONE_NEWUSER, CLONE_NEWUSER, REFUSE(EPERM));
  // These type into a terminal, whose shell would run the text once the command has ended.
  when(SYS_ioctl, 1, TIOCSTI, REFUSE(EPERM));
  when(SYS_ioctl, 1, TIOCLINUX, REFUSE(EPERM));
}

// A network namespace does not hold every family: a vsock reaches the hypervisor from anywhere.
static void add_full_rules(void) {
  static const int FAMILIES[] = {AF_UNIX, AF_INET, AF_INET6, AF_NETLINK};
  for (size_t index = 0; index < COUNT(FAMILIES); index++)
    when(SYS_socket, 0, FAMILIES[index], ALLOW);
  when(SYS_socketpair, 0, AF_UNIX, ALLOW);
  EACH(REFUSE(EAFNOSUPPORT), SYS_socket, SYS_socketpair);
}

static void add_basic_file_rules(int abi) {
  EACH(ASK, SYS_fchmod, SYS_fchmodat, CALL_FCHMODAT2, SYS_fchown, SYS_fchownat, SYS_utimensat);
#ifdef SYS_chmod
  EACH(ASK, SYS_chmod, SYS_chown, SYS_lchown, SYS_utime, SYS_utimes, SYS_futimesat);
#endif
  // Landlock does not see attributes, and an access control list is as good as a chmod.
  EACH(REFUSE(EOPNOTSUPP), SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, SYS_removexattr, SYS_lremovexattr,
       SYS_fremovexattr);
  when(SYS_ioctl, 1, FS_IOC_SETFLAGS, REFUSE(EOPNOTSUPP));
  when(SYS_ioctl, 1, FS_IOC_FSSETXATTR, REFUSE(EOPNOTSUPP));
  if (abi < ABI_TRUNCATE) {
    EACH(ASK, SYS_truncate);
    EACH(REFUSE(ENOSYS), SYS_openat2);
    when_opening(O_ACCMODE | O_TRUNC, O_RDONLY | O_TRUNC, REFUSE(EACCES));
    when_opening(O_ACCMODE | O_TRUNC, O_ACCMODE | O_TRUNC, REFUSE(EACCES));
  }
  // This is how the far end of a new pty is opened.
  when_opening(O_ACCMODE | O_NOCTTY | O_CREAT, O_RDWR | O_NOCTTY, ASK);
}

static void add_basic_socket_rules(int abi) {
  EACH(ASK, SYS_socket, SYS_connect, SYS_bind, SYS_listen);
  // A datagram socket can send to any address without connecting, and so can TCP Fast Open.
  when_masked(SYS_socketpair, 1, SOCKET_TYPE, SOCK_STREAM, ALLOW);
  when_masked(SYS_socketpair, 1, SOCKET_TYPE, SOCK_SEQPACKET, ALLOW);
  if (abi < ABI_PATH_SOCKETS)
    EACH(REFUSE(EACCES), SYS_socketpair);
  when_masked(SYS_sendto, 3, MSG_FASTOPEN, MSG_FASTOPEN, REFUSE(EOPNOTSUPP));
  when_masked(SYS_sendmsg, 2, MSG_FASTOPEN, MSG_FASTOPEN, REFUSE(EOPNOTSUPP));
  when_masked(SYS_sendmmsg, 3, MSG_FASTOPEN, MSG_FASTOPEN, REFUSE(EOPNOTSUPP));
}

static void add_basic_process_rules(int abi) {
  EACH(REFUSE(ENOSYS), SYS_shmget, SYS_shmat, SYS_shmctl, SYS_semget, SYS_semop, SYS_semtimedop, SYS_semctl, SYS_msgget,
       SYS_msgsnd, SYS_msgrcv, SYS_msgctl, SYS_mq_open, SYS_mq_unlink);
  when(SYS_prlimit64, 0, 0, ALLOW);
  EACH(ASK, SYS_prlimit64, SYS_sched_setaffinity, SYS_sched_setscheduler, SYS_sched_setparam, SYS_sched_setattr,
       SYS_setpriority, SYS_ioprio_set);
  if (abi >= ABI_SCOPES)
    return;
  EACH(ASK, SYS_kill, SYS_tkill, SYS_tgkill, SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo);
  EACH(REFUSE(ENOSYS), SYS_pidfd_send_signal);
  // These name a process for the kernel to signal when a descriptor is ready.
  when(SYS_fcntl, 1, F_SETOWN, ASK);
  when(SYS_fcntl, 1, F_SETOWN_EX, REFUSE(EPERM));
  when(SYS_ioctl, 1, FIOSETOWN, REFUSE(EPERM));
  when(SYS_ioctl, 1, SIOCSPGRP, REFUSE(EPERM));
}

// Reads never leave the kernel.
static void add_write_rules(void) {
  when_opening(WRITING_FLAGS, 0, ALLOW);
  when_opening(O_DIRECTORY | O_CREAT, O_DIRECTORY, ALLOW);
  when_opening(O_PATH, O_PATH, ALLOW);
  EACH(ASK, SYS_openat, SYS_openat2, SYS_truncate, SYS_mkdirat, SYS_mknodat, SYS_unlinkat, SYS_symlinkat, SYS_linkat,
       SYS_renameat, SYS_renameat2, SYS_fchmod, SYS_fchmodat, CALL_FCHMODAT2, SYS_umask, CALL_LANDLOCK_RESTRICT);
#ifdef SYS_open
  EACH(ASK, SYS_open, SYS_creat, SYS_mkdir, SYS_mknod, SYS_unlink, SYS_rmdir, SYS_symlink, SYS_link, SYS_rename,
       SYS_chmod);
#endif
}

static long load_program(unsigned flags) {
  emit(BPF_RET | BPF_K, ALLOW, 0, 0);
  return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &(struct sock_fprog){length, program});
}

// Gives the descriptor on which the supervisor is asked, or -1.
int install_filter(const struct options *options, bool *waits_killably) {
  bool is_full = options->tier == TIER_FULL;
  add_common_rules();
  if (is_full) {
    add_full_rules();
  } else {
    add_basic_file_rules(options->abi);
    add_basic_socket_rules(options->abi);
    add_basic_process_rules(options->abi);
  }
  unsigned short without_writes = length;
  long notifications = -1;
  if (options->write_log)
    add_write_rules();
  if (options->write_log || !is_full) {
    // Since Linux 5.19, a signal need not restart a call that the supervisor has begun to carry out.
    notifications = load_program(SECCOMP_FILTER_FLAG_NEW_LISTENER | WAIT_KILLABLE);
    *waits_killably = notifications >= 0;
    if (notifications < 0 && errno == EINVAL)
      notifications = load_program(SECCOMP_FILTER_FLAG_NEW_LISTENER);
  }
  if (notifications >= 0 || !is_full)
    return must(notifications, "install a seccomp filter with a supervisor");
  // The full tier confines without a supervisor too, as it must under another one.
  length = without_writes;
  must(load_program(0), "install a seccomp filter");
  return -1;
}
