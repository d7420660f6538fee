/*
 * What the commands that measure share: the SELECTION options, COMMAND, signals, and the delivery
 * of live packets. Sampling has a thread of its own; every callback here runs on the caller's, and
 * may block without disturbing it.
 *
 * Call init, invocation_parse(), open, run and close, in that order.
 */
#pragma once

#include "cli/command.h"
#include "cli/tracer.h"
#include "pipeline/pipeline.h"
#include "source/selection.h"

struct event_base;
struct measuring;

/* Returns -1, with the error set, to end the run as failed. */
typedef int measuring_callback(struct measuring *measuring, struct error *error);

struct measuring {
	struct invocation *invocation;
	struct selection selection;
	int64_t duration_ns;
	size_t buffer_size;
	bool no_gstreamer;

	/* Set before measuring_open(). Without --period, the period is made to fit the interval. */
	int64_t interval_ns;
	int64_t default_period_ns;
	bool changes_nothing; /* not even the settings that a killed run left behind */
	/* Set before measuring_run(). */
	const char *activity; /* "recording": if set, the start is announced on standard error */
	bool owns_stdout;     /* so COMMAND's output goes to standard error */
	struct packet_sink *sink; /* sees every packet, before the pipeline does */
	bool patient;		  /* intervals end a little late, so that slow reads are in them */
	bool unwatched;		  /* the output is no terminal, so it may come in longer batches */
	/* After each whole interval, with the pipeline flushed. Not for what is left at the end. */
	measuring_callback *on_interval;

	/* Set to let a COMMAND that still runs at measuring_close() go on to its own end. */
	bool outlived;

	/* After measuring_open(): add a keyboard, signals or a server (cli/libevent.h). */
	struct event_base *loop;

	struct tracer tracer;
	struct sampler *sampler;
	struct pipeline *pipeline;
	struct error *error;
	int result;
};

/* The help for operands that measuring_run() takes as a COMMAND. */
#define MEASURING_OPERANDS "[-- COMMAND [ARGUMENT...]]"

/* Sets invocation->stop_at_operand. */
void measuring_init(struct measuring *measuring, struct invocation *invocation);
/*
 * After invocation_parse(). Exits if COMMAND is no program, but a file or a value that has lost its
 * option. `number_option` is the one that a word with a number in front would belong to.
 */
void measuring_check_command(const struct measuring *measuring, const char *number_option);
/* Opens the devices. From here on the command must not exit without measuring_close(). */
int measuring_open(struct measuring *measuring, struct error *error);
/* Makes the run decode its packets. Subscribe to the result before the run. */
struct pipeline *measuring_pipeline(struct measuring *measuring);
/* Returns after --duration, COMMAND, a signal or measuring_stop(), with the pipeline finished. */
int measuring_run(struct measuring *measuring, struct error *error);
/* Frees the pipeline too. Returns COMMAND's status if that failed, or else `status`. */
int measuring_close(struct measuring *measuring, int status);

/* For callbacks. What was sampled before the stop is still delivered. */
void measuring_stop(struct measuring *measuring);
/* Changes both the interval and the sampling period. */
void measuring_set_interval(struct measuring *measuring, int64_t interval_ns);
