/* Bounds what HTTP clients can hold, so that slow ones cannot shut out a scrape. */
#pragma once

#include "cli/libevent.h"

#include <event2/http.h>
#include <event2/listener.h>

struct clients;

/* The listener must be disabled, and bound to `http`. */
struct clients *clients_new(struct evhttp *http, struct evconnlistener *listener);
void clients_free(struct clients *clients);
/* Begins to accept them, with some of the descriptors that are free now. */
void clients_admit(struct clients *clients);
/* Gives this request's client the time for the reply and for another request. */
void clients_renew(struct clients *clients, struct evhttp_request *request);
