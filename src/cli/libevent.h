/* libevent, with its `struct event` renamed, since the timeline has one too. */
#pragma once

#define event libevent_event
#include <event2/event.h>
#undef event
