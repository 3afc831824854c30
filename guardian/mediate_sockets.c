// The supervisor creates each socket and keeps a copy until it is connected or listening. That lets it connect for
// the command without pidfd_getfd, which Docker blocks.
#include "mediate.h"
#include <arpa/inet.h>
#include <linux/netlink.h>
#include <sys/un.h>

enum { MAX_COPIES = 512, SOCKET_TYPE = 0xf, CONNECT_SECONDS = 2 };

static struct copy {
  int socket;
  ino_t inode;
  pid_t process;
  int number; // In that process.
} copies[MAX_COPIES];
static size_t copy_count;

union address {
  struct sockaddr any;
  struct sockaddr_un local;
  struct sockaddr_in four;
  struct sockaddr_in6 six;
  struct sockaddr_storage storage;
};

static ino_t socket_behind(pid_t process, int number) {
  char path[64];
  struct stat status;
  snprintf(path, sizeof path, "/proc/%d/fd/%d", process, number);
  return stat(path, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

static struct copy *find_copy(ino_t inode) {
  for (struct copy *copy = copies; copy < copies + copy_count; copy++)
    if (copy->inode == inode)
      return copy;
  return NULL;
}

static void drop_copy(struct copy *copy) {
  close(copy->socket);
  *copy = copies[--copy_count];
}

// A copy would otherwise keep a port taken after the command has closed its socket.
static void drop_closed_copies(void) {
  for (size_t index = copy_count; index-- > 0;)
    if (socket_behind(copies[index].process, copies[index].number) != copies[index].inode)
      drop_copy(&copies[index]);
}

static pid_t process_of(pid_t thread) {
  char text[512];
  const char *line = read_text(text, sizeof text, "/proc/%d/status", thread) > 0 ? strstr(text, "\nTgid:") : NULL;
  return line ? atoi(line + strlen("\nTgid:")) : thread;
}

static long create_socket(const struct call *call, int family, int flags, int protocol) {
  int type = flags & SOCKET_TYPE;
  // Without capabilities this only lists the interfaces, which many runtimes do at start.
  if (family == AF_NETLINK && protocol == NETLINK_ROUTE)
    return LET_THROUGH;
  bool tcp = (family == AF_INET || family == AF_INET6) && type == SOCK_STREAM && (!protocol || protocol == IPPROTO_TCP);
  bool local = family == AF_UNIX && (type == SOCK_STREAM || type == SOCK_SEQPACKET);
  bool udp = (family == AF_INET || family == AF_INET6) && type == SOCK_DGRAM && (!protocol || protocol == IPPROTO_UDP);
  if (!tcp && !local && !udp)
    return -EACCES;
  drop_closed_copies();
  if (copy_count == MAX_COPIES)
    return -ENFILE;
  int created = socket(family, flags | SOCK_CLOEXEC, protocol);
  if (created < 0)
    return -errno;
  // Gradle does not start without a datagram socket. This one can never send, though the call reports a failure.
  if (udp)
    shutdown(created, SHUT_WR);
  struct copy copy = {created, socket_behind(getpid(), created), process_of(call->thread), -EACCES};
  // Undoing this takes a capability. So wherever the command binds and listens, no other machine reaches it.
  if (local || setsockopt(created, SOL_SOCKET, SO_BINDTODEVICE, "lo", sizeof "lo") == 0)
    copy.number = hand_over(call, created, flags & SOCK_CLOEXEC);
  if (copy.number < 0) {
    close(created);
    return copy.number;
  }
  if (udp)
    close(created);
  else
    copies[copy_count++] = copy;
  return ANSWERED;
}

static long start_listening(const struct call *call) {
  struct copy *copy = find_copy(socket_behind(call->thread, call->arguments[0]));
  if (copy) {
    record_listener(call->options->ledger, copy->inode);
    drop_copy(copy);
  }
  return LET_THROUGH;
}

static void do_nothing(int signal) {
  (void)signal;
}

// A server with a full queue must not stall the supervisor for good.
static long connect_briefly(int socket, const union address *address, socklen_t length) {
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = do_nothing}, NULL);
  alarm(CONNECT_SECONDS);
  long result = result_of(connect(socket, &address->any, length));
  alarm(0);
  return result == -EINTR ? -ETIMEDOUT : result;
}

static long connect_local(const struct call *call, int socket, const union address *address, socklen_t length) {
  if (!address->local.sun_path[0])
    return call->options->abi >= ABI_SCOPES ? connect_briefly(socket, address, length) : -EACCES;
  char path[sizeof address->local.sun_path + 1] = "";
  memcpy(path, address->local.sun_path, sizeof address->local.sun_path);
  int place = open_as_caller(call, AT_FDCWD, path, 0);
  if (place < 0)
    return place;
  union address alias = {.local = {.sun_family = AF_UNIX}};
  snprintf(alias.local.sun_path, sizeof alias.local.sun_path, "/proc/self/fd/%d", place);
  long result = may_change(call, place) ? connect_briefly(socket, &alias, sizeof alias.local) : -EACCES;
  close(place);
  return result;
}

// Connects the command's socket to a listener made for it alone, and relays that connection to Paddock.
static long connect_forward(int socket, const char *host, union address address, const struct forward *forward) {
  int listener = listen_at(host, 0);
  union address own = {0};
  union address peer = {0};
  // WSL's mirrored network sends loopback traffic through Windows, unless both ends are tied to the device.
  setsockopt(listener, SOL_SOCKET, SO_BINDTODEVICE, "lo", sizeof "lo");
  if (listener < 0 || getsockname(listener, &own.any, &(socklen_t){sizeof own}) < 0) {
    close(listener);
    return -ECONNREFUSED;
  }
  address.four.sin_port = own.four.sin_port;
  long result = connect_briefly(socket, &address, sizeof address);
  getsockname(socket, &own.any, &(socklen_t){sizeof own});
  poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, CONNECT_SECONDS * 1000);
  int accepted = accept4(listener, &peer.any, &(socklen_t){sizeof peer}, SOCK_CLOEXEC);
  close(listener);
  // Another user of the machine could have got there first.
  if (accepted >= 0 && peer.four.sin_port == own.four.sin_port)
    relay(accepted, forward->socket);
  else
    close(accepted);
  return result;
}

static void format_host(const union address *address, char host[INET6_ADDRSTRLEN]) {
  if (address->any.sa_family == AF_INET)
    inet_ntop(AF_INET, &address->four.sin_addr, host, INET6_ADDRSTRLEN);
  else if (IN6_IS_ADDR_V4MAPPED(&address->six.sin6_addr))
    inet_ntop(AF_INET, &address->six.sin6_addr.s6_addr[12], host, INET6_ADDRSTRLEN);
  else
    inet_ntop(AF_INET6, &address->six.sin6_addr, host, INET6_ADDRSTRLEN);
}

static bool is_loopback(const char *host) {
  return strncmp(host, "127.", 4) == 0 || !strcmp(host, "::1") || !strcmp(host, "0.0.0.0") || !strcmp(host, "::");
}

static long connect_tcp(const struct call *call, int socket, const union address *address, socklen_t length) {
  const struct options *options = call->options;
  char host[INET6_ADDRSTRLEN];
  format_host(address, host);
  int port = ntohs(address->four.sin_port); // Both families keep it in the same place.
  for (const struct forward *forward = options->forwards; forward < options->forwards + options->forward_count;
       forward++)
    if (forward->port == port && strcmp(forward->address, host) == 0)
      return connect_forward(socket, host, *address, forward);
  enum listener listener = is_loopback(host) ? listener_on(options->ledger, port) : LISTENER_FOREIGN;
  if (listener == LISTENER_FOREIGN) {
    report("refused %s %d", host, port);
    return -EACCES;
  }
  return listener == LISTENER_OURS ? connect_briefly(socket, address, length) : -ECONNREFUSED;
}

static long connect_socket(const struct call *call) {
  ino_t inode = socket_behind(call->thread, call->arguments[0]);
  struct copy *copy = find_copy(inode);
  if (!copy)
    return inode ? -EISCONN : -ENOTSOCK;
  union address address;
  memset(&address, 0, sizeof address);
  socklen_t length = call->arguments[2];
  if (length > sizeof address || !copy_from_caller(call, call->arguments[1], &address, length))
    return -EINVAL;
  long result = -EAFNOSUPPORT;
  if (address.any.sa_family == AF_UNIX)
    result = connect_local(call, copy->socket, &address, length);
  else if (address.any.sa_family == AF_INET || address.any.sa_family == AF_INET6)
    result = connect_tcp(call, copy->socket, &address, length);
  if (result == 0 || result == -EINPROGRESS)
    drop_copy(copy);
  return result;
}

long mediate_socket_call(const struct call *call) {
  switch (call->number) {
  case SYS_socket:
    return create_socket(call, call->arguments[0], call->arguments[1], call->arguments[2]);
  case SYS_bind:
    // TCP is tied to the loopback device already, and Landlock judges where a local socket may be made.
    drop_closed_copies();
    return LET_THROUGH;
  case SYS_listen:
    return start_listening(call);
  case SYS_connect:
    return connect_socket(call);
  default:
    return -ENOSYS;
  }
}
