// Copies bytes without reading them. Whether a connection may go anywhere is for Paddock to say.
#include "guardian.h"
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/un.h>

// Twice what Paddock admits. A command could otherwise pile up connections that Paddock has long closed.
enum { MAX_RELAYS = 1024 };
enum { CONNECT_SECONDS = 2 };
static atomic_int relay_count;

struct pollfd pump_interest(const struct pump *pump) {
  if (pump->start < pump->end)
    return (struct pollfd){.fd = pump->to, .events = POLLOUT};
  return (struct pollfd){.fd = pump->from, .events = POLLIN};
}

// Call when what `pump_interest` named is ready. It never blocks, so a slow reader cannot hold up a kill.
void pump_step(struct pump *pump) {
  if (pump->start == pump->end) {
    ssize_t received = read(pump->from, pump->buffer, sizeof pump->buffer);
    if (received <= 0) {
      pump->from = -1;
      return;
    }
    pump->start = 0;
    pump->end = received;
  }
  ssize_t sent = send(pump->to, pump->buffer + pump->start, pump->end - pump->start, MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent >= 0) {
    pump->start += sent;
  } else if (errno != EAGAIN) {
    pump->start = pump->end;
    pump->from = -1;
  }
}

static void *copy_both_ways(void *argument) {
  struct pump *pumps = argument;
  while (pumps[0].from >= 0 || pumps[1].from >= 0) {
    struct pollfd interests[] = {pump_interest(&pumps[0]), pump_interest(&pumps[1])};
    if (poll(interests, 2, -1) < 0)
      continue;
    for (int side = 0; side < 2; side++) {
      if (!interests[side].revents)
        continue;
      pump_step(&pumps[side]);
      if (pumps[side].from < 0)
        shutdown(pumps[side].to, SHUT_WR);
    }
  }
  close(pumps[0].to);
  close(pumps[1].to);
  free(pumps);
  relay_count--;
  return NULL;
}

// Takes over both sockets, and joins them on a thread of their own. Either may be a failure's -1.
void join(int one, int other) {
  struct pump *pumps = calloc(2, sizeof *pumps);
  pthread_t thread;
  if (++relay_count <= MAX_RELAYS && pumps && one >= 0 && other >= 0) {
    setsockopt(one, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    pumps[0].from = pumps[1].to = one;
    pumps[1].from = pumps[0].to = other;
    if (pthread_create(&thread, NULL, copy_both_ways, pumps) == 0) {
      pthread_detach(thread);
      return;
    }
  }
  relay_count--;
  free(pumps);
  close(one);
  close(other);
}

// Takes over `client`, and joins it to Paddock's socket.
void relay(int client, const char *socket_path) {
  join(client, connect_to(socket_path, 0));
}

// Gives the address's length, or 0 for text that is no address. An absolute path is that of a local socket.
socklen_t parse_address(const char *address, int port, struct sockaddr_storage *result) {
  struct sockaddr_in four = {.sin_family = AF_INET, .sin_port = htons(port)};
  struct sockaddr_in6 six = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
  struct sockaddr_un local = {.sun_family = AF_UNIX};
  memset(result, 0, sizeof *result);
  if (address[0] == '/' && strlen(address) < sizeof local.sun_path) {
    strcpy(local.sun_path, address);
    memcpy(result, &local, sizeof local);
    return sizeof local;
  }
  if (inet_pton(AF_INET, address, &four.sin_addr) == 1) {
    memcpy(result, &four, sizeof four);
    return sizeof four;
  }
  if (inet_pton(AF_INET6, address, &six.sin6_addr) == 1) {
    memcpy(result, &six, sizeof six);
    return sizeof six;
  }
  return 0;
}

int listen_at(const char *address, int port) {
  struct sockaddr_storage place;
  socklen_t length = parse_address(address, port, &place);
  int listener = socket(place.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (listener < 0)
    return -1;
  setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
  if (bind(listener, (struct sockaddr *)&place, length) == 0 && listen(listener, SOMAXCONN) == 0)
    return listener;
  close(listener);
  return -1;
}

int connect_to(const char *address, int port) {
  struct sockaddr_storage place;
  socklen_t length = parse_address(address, port, &place);
  int handle = socket(place.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  // A command's server with a full queue must not stall the holder.
  if (place.ss_family != AF_UNIX)
    setsockopt(handle, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = CONNECT_SECONDS}, sizeof(struct timeval));
  if (connect(handle, (struct sockaddr *)&place, length) == 0)
    return handle;
  close(handle);
  return -1;
}
