#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/serve_clients.h"
#include "timeline/clock.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>

#define MAX_UNREAD_SIZE (32 * KIB)
/* From the connection, or from one request, until the next request is whole. */
#define DEADLINE_NS (10 * NS_PER_S)
/* While others wait for a place. A real scraper sends its request as it connects. */
#define CROWDED_DEADLINE_NS (2 * NS_PER_S)
#define CROWDED_FIRST_DEADLINE_NS (200 * NS_PER_MS)

enum { MAX_CONNECTIONS = 256, SWEEP_US = 50000 };

/* evhttp tells nobody when it closes a connection, so the socket is known by its inode. */
struct client {
	ino_t socket; /* 0 if there is none */
	int64_t since_ns;
	bool served;
};

struct clients {
	struct evconnlistener *listener;
	struct client *by_descriptor;
	struct bufferevent *newcomer; /* which has yet to get its descriptor from evhttp */
	struct libevent_event *arrival;
	struct libevent_event *sweep;
	int descriptor_limit; /* connections get descriptors below this */
};

static ino_t socket_at(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

static void sweep_soon(struct clients *clients)
{
	if (!evtimer_pending(clients->sweep, NULL))
		evtimer_add(clients->sweep, &(struct timeval){ .tv_usec = SWEEP_US });
}

static void start_clock(struct clients *clients, struct bufferevent *stream, bool served)
{
	int fd = bufferevent_getfd(stream);

	if (fd >= 0)
		*array_slot(clients->by_descriptor, (size_t)fd) =
			(struct client){ socket_at(fd), monotonic_now(), served };
	sweep_soon(clients);
}

void clients_renew(struct clients *clients, struct evhttp_request *request)
{
	struct evhttp_connection *connection = evhttp_request_get_connection(request);

	start_clock(clients, evhttp_connection_get_bufferevent(connection), true);
}

static int first_free_descriptor(const struct clients *clients)
{
	int fd = fcntl(evconnlistener_get_fd(clients->listener), F_DUPFD_CLOEXEC, 0);

	if (fd < 0)
		return INT32_MAX;
	close(fd);
	return fd;
}

static bool is_crowded(const struct clients *clients)
{
	return first_free_descriptor(clients) >= clients->descriptor_limit;
}

static int64_t deadline_of(const struct client *client, bool crowded)
{
	if (!crowded)
		return client->since_ns + DEADLINE_NS;
	return client->since_ns +
	       (client->served ? CROWDED_DEADLINE_NS : CROWDED_FIRST_DEADLINE_NS);
}

static void on_sweep(evutil_socket_t unused, short what, void *argument)
{
	struct clients *clients = argument;
	bool crowded = is_crowded(clients), any = false;
	int64_t now_ns = monotonic_now();

	array_each(client, clients->by_descriptor) {
		int fd = client - clients->by_descriptor;

		if (client->socket && client->socket != socket_at(fd))
			client->socket = 0;
		if (client->socket && now_ns >= deadline_of(client, crowded))
			shutdown(fd, SHUT_RDWR);
		any |= client->socket != 0;
	}
	if (!crowded)
		evconnlistener_enable(clients->listener);
	if (any || crowded)
		sweep_soon(clients);
}

static void on_arrival(evutil_socket_t unused, short what, void *argument)
{
	struct clients *clients = argument;

	if (clients->newcomer)
		start_clock(clients, clients->newcomer, false);
	clients->newcomer = NULL;
}

/* libevent goes on reading while a reply waits, however much the client sends. */
static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *stream)
{
	if (evbuffer_get_length(input) > MAX_UNREAD_SIZE)
		shutdown(bufferevent_getfd(stream), SHUT_RDWR);
}

/* Sources need descriptors too. Near the limit, further clients wait in the kernel's backlog. */
static struct bufferevent *on_connection(struct event_base *loop, void *argument)
{
	struct clients *clients = argument;

	on_arrival(-1, 0, clients);
	clients->newcomer = bufferevent_socket_new(loop, -1, 0);
	evbuffer_add_cb(bufferevent_get_input(clients->newcomer), on_input, clients->newcomer);
	/* This runs before the loop polls again, so the connection cannot have ended. */
	event_active(clients->arrival, 0, 0);
	if (is_crowded(clients))
		evconnlistener_disable(clients->listener);
	return clients->newcomer;
}

void clients_admit(struct clients *clients)
{
	struct rlimit limit;
	rlim_t used;

	if (clients->descriptor_limit)
		return;
	used = first_free_descriptor(clients);
	getrlimit(RLIMIT_NOFILE, &limit);
	clients->descriptor_limit = used + MIN((limit.rlim_cur - used) / 2, MAX_CONNECTIONS);
	on_sweep(-1, 0, clients);
}

struct clients *clients_new(struct evhttp *http, struct evconnlistener *listener)
{
	struct event_base *loop = evconnlistener_get_base(listener);
	struct clients *clients = xcalloc(1, sizeof(*clients));

	clients->listener = listener;
	clients->arrival = evtimer_new(loop, on_arrival, clients);
	clients->sweep = evtimer_new(loop, on_sweep, clients);
	evhttp_set_bevcb(http, on_connection, clients);
	return clients;
}

void clients_free(struct clients *clients)
{
	event_free(clients->arrival);
	event_free(clients->sweep);
	arrfree(clients->by_descriptor);
	free(clients);
}
