/*
 * Gives the sampling thread real-time priority for punctual collectors, but only while a busy CPU
 * makes it late. docs/ddr-bandwidth.md says what that does to the system.
 */
#pragma once

#include "timeline/packet.h"

/* Starts as zeros. All calls come from the thread that it is for. */
struct priority {
	int64_t window_end_ns;
	int64_t lost_ns;	 /* to late wake-ups in this window */
	int64_t needed_until_ns; /* 0 if it is not needed */
	bool raised;
	bool explained;
	bool unavailable;
};

/* The thread woke for a punctual collector. The first rise in priority, or refusal, gets a note. */
void priority_observe(struct priority *priority, int64_t deadline_ns, int64_t now_ns,
		      struct packet_sink *sink);
/* Whether what the thread does next is urgent. Other work keeps the ordinary priority. */
void priority_set_urgent(struct priority *priority, bool urgent);
