#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>

#include "analysis/analysis.h"
#include "cli/measuring.h"
#include "cli/serve_clients.h"
#include "output/report/prometheus.h"

#include <event2/buffer.h>

#define DEFAULT_HOST "127.0.0.1"
#define DEFAULT_PORT "9747"
#define MAX_HEADERS_SIZE (8 * KIB)

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

struct server {
	struct measuring measuring;
	union address address;
	struct analysis *analysis;
	struct prometheus *metrics;
	struct evhttp *http;
	struct evconnlistener *listener;
	struct clients *clients;
};

/* PORT, HOST or HOST:PORT, with an IPv6 HOST in brackets. */
static int parse_address(void *target, const char *argument, struct error *error)
{
	struct text host = text_of(argument), port = text_of(DEFAULT_PORT), rest;
	const char *colon = strrchr(argument, ':');
	union address *address = target;
	uint64_t number;
	char name[64];
	bool valid;

	if (text_to_u64(host, &number)) {
		port = host;
		host.size = 0;
	} else if (colon && !text_ends(host, "]")) {
		port = text_of(colon + 1);
		host = text_between(argument, colon);
	}
	rest = !host.size || text_is(host, "localhost") ? text_of(DEFAULT_HOST) : host;
	valid = text_to_u64(port, &number) && number <= UINT16_MAX;
	if (text_take(&rest, "[") && text_ends(rest, "]")) {
		address->v6 = (struct sockaddr_in6){ AF_INET6, htons(number) };
		text_copy(text_head(rest, rest.size - 1), name, sizeof(name));
		valid &= inet_pton(AF_INET6, name, &address->v6.sin6_addr) == 1;
	} else {
		address->v4 = (struct sockaddr_in){ AF_INET, htons(number) };
		text_copy(rest, name, sizeof(name));
		valid &= inet_pton(AF_INET, name, &address->v4.sin_addr) == 1;
	}
	if (!valid)
		return error_set(error,
				 "'%s' is not a port or a numeric address, such as 9100, "
				 "0.0.0.0:9100 or [::1]:9100",
				 argument);
	return 0;
}

static const char *address_text(const union address *address, char *out, size_t size)
{
	bool v6 = address->any.sa_family == AF_INET6;
	const void *host = v6 ? (const void *)&address->v6.sin6_addr : &address->v4.sin_addr;
	char name[INET6_ADDRSTRLEN];

	inet_ntop(address->any.sa_family, host, name, sizeof(name));
	snprintf(out, size, v6 ? "[%s]:%u" : "%s:%u", name,
		 ntohs(v6 ? address->v6.sin6_port : address->v4.sin_port));
	return out;
}

static void reply(struct evhttp_request *request, int status, const char *type, struct text body)
{
	evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type", type);
	if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
		evbuffer_add(evhttp_request_get_output_buffer(request), body.data, body.size);
	evhttp_send_reply(request, status, NULL, NULL);
}

static void on_metrics(struct evhttp_request *request, void *argument)
{
	const struct server *server = argument;
	struct buffer page = { 0 };

	clients_renew(server->clients, request);
	prometheus_write(server->metrics, &page);
	reply(request, HTTP_OK, PROMETHEUS_CONTENT_TYPE, buffer_text(&page));
	buffer_free(&page);
}

static void on_front_page(struct evhttp_request *request, void *argument)
{
	reply(request, HTTP_OK, "text/html",
	      text_of("<!DOCTYPE html><title>socscope</title><a href=\"metrics\">Metrics</a>\n"));
}

static int on_interval(struct measuring *measuring, struct error *error)
{
	struct server *server = container_of(measuring, struct server, measuring);
	struct report *report = analysis_report(server->analysis);

	prometheus_add(server->metrics, report);
	report_free(report);
	analysis_restart(server->analysis);
	clients_admit(server->clients);
	return 0;
}

/* Connections are accepted from the first period's end, so that no scrape comes back empty. */
static int listen_for_scrapes(struct server *server, struct error *error)
{
	const unsigned flags = LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE |
			       LEV_OPT_DISABLED;
	socklen_t size = sizeof(server->address);
	char place[64];

	address_text(&server->address, place, sizeof(place));
	server->listener = evconnlistener_new_bind(server->measuring.loop, NULL, NULL, flags,
						   SOMAXCONN, &server->address.any, size);
	if (!server->listener)
		return error_set(error, "cannot listen on %s: %s; choose another with --listen",
				 place, strerror(errno));
	server->http = evhttp_new(server->measuring.loop);
	evhttp_bind_listener(server->http, server->listener);
	evhttp_set_allowed_methods(server->http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
	evhttp_set_max_headers_size(server->http, MAX_HEADERS_SIZE);
	evhttp_set_max_body_size(server->http, 0);
	server->clients = clients_new(server->http, server->listener);
	evhttp_set_cb(server->http, "/metrics", on_metrics, server);
	evhttp_set_cb(server->http, "/", on_front_page, NULL);
	getsockname(evconnlistener_get_fd(server->listener), &server->address.any, &size);
	complain("serving http://%s/metrics", address_text(&server->address, place, sizeof(place)));
	return 0;
}

static int serve(struct server *server, int64_t deadline_ns, struct error *error)
{
	int result;

	if (measuring_open(&server->measuring, error) < 0 || listen_for_scrapes(server, error) < 0)
		return -1;
	server->analysis = analysis_new(measuring_pipeline(&server->measuring), deadline_ns);
	server->metrics = prometheus_new();
	result = measuring_run(&server->measuring, error);
	clients_free(server->clients);
	evhttp_free(server->http);
	prometheus_free(server->metrics);
	analysis_free(server->analysis);
	return result;
}

static int run_serve(struct invocation *invocation)
{
	struct server server = { 0 };
	struct measuring *measuring = &server.measuring;
	int64_t deadline_ns = 0;
	struct error error;
	const struct option_spec options[] = {
		{ "listen", 0, "[ADDRESS:]PORT",
		  "where to listen (" DEFAULT_HOST ":" DEFAULT_PORT "); port 0 takes a free one",
		  parse_address, &server.address },
	};

	parse_address(&server.address, DEFAULT_PORT, &error);
	invocation_add_options(invocation, options, ARRAY_SIZE(options));
	invocation_add_deadline(invocation, &deadline_ns);
	measuring_init(measuring, invocation);
	invocation_parse(invocation);
	measuring_check_command(measuring, "--listen");
	if (invocation->output_path)
		die_usage(invocation, "serve writes no file; 'stat -f prometheus -o FILE' does");
	invocation->context.processes_by_name = true;
	measuring->default_period_ns = NS_PER_S;
	measuring->interval_ns = MAX(NS_PER_S, measuring->selection.period_ns);
	measuring->patient = true;
	measuring->on_interval = on_interval;
	return measuring_close(measuring, serve(&server, deadline_ns, &error) < 0 ? fail(&error)
										  : STATUS_DONE);
}

const struct command serve_command = {
	.name = "serve",
	.summary = "offer this system's figures to Prometheus",
	.operands = MEASURING_OPERANDS,
	.details =
		"Measures once a second, and answers GET /metrics with the latest figures, until\n"
		"it is stopped. It has no authentication, and listens only on this machine\n"
		"unless --listen names another address.\n",
	.examples = "  socscope serve\n"
		    "  socscope serve --listen 0.0.0.0:" DEFAULT_PORT " --enable\n",
	.formats = "prometheus",
	.run = run_serve,
};
