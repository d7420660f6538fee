/*
 * libsocscope-emit: events from an application, for `socscope record`, `stat` and `top`.
 *
 * Describe the events in an EventProvider file, and call the typed functions that
 * `socscope gen FILE` writes. They call the one function here. See docs/instrumenting.md.
 */
#ifndef SOCSCOPE_EMIT_H
#define SOCSCOPE_EMIT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A set of event types. Providers with equal schemas count as one. */
struct socscope_provider {
	const char *schema; /* the text of the EventProvider file */
	unsigned reserved;  /* the library's own; start it at 0 */
};

/*
 * Logs an event at the present time. `type` is its index in the schema's EventTypes, and `fields`
 * are its `size` bytes, packed.
 *
 * A thread's first event of a provider sets up a ring, and must not come from a signal handler.
 * Later ones take no lock and make no system call. errno is preserved. An event that cannot be
 * logged is lost, and a recorder is told how many were.
 */
void socscope_emit(struct socscope_provider *provider, uint32_t type, const void *fields,
		   size_t size);

#ifdef __cplusplus
}
#endif

#endif
