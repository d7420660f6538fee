/* Turns counts into samples, or into the reason why the log cannot give them. */
#pragma once

#include "source/mali_video/layout.h"

#define SAMPLE_PERIOD_NS (20 * NS_PER_MS)

enum { MAX_CORES = 8 };

/* Evidence that the log must have shown before a counter is valid. */
enum sign {
	SIGN_MARKER = 1 << 0,	   /* a session marker that names a real session */
	SIGN_REPORT = 1 << 1,	   /* a frame report */
	SIGN_FULL_REPORT = 1 << 2, /* ... that is not empty */
	SIGN_V1_REPORT = 1 << 3,   /* ... in the layout that no source confirms */
};

/* Why a log with these signs cannot give the counter, and the switch; NULL if it can. */
const char *counter_obstacle(enum log_driver driver, enum mali_counter counter, unsigned signs);

/* One series. Start from { 0 }, and set `counter`, `label` and `since_ns`. */
struct meter {
	enum mali_counter counter;
	struct label label;
	const struct series *series; /* made for the first sample */
	bool named;
	double value; /* an amount since `since_ns`, or the level last shown */
	int64_t since_ns;
	/*
	 * The sample that ends at `since_ns`. It is held back, so that a very short interval after
	 * it can be merged in.
	 */
	struct sample held;
	bool holding;
};

struct meters {
	const struct outlet *outlet;
	struct mali_layout layout;
	unsigned signs;
	/* By counter, and for the activities by core. */
	struct meter totals[ACT_PARSE];
	struct meter busy[2][MAX_CORES];
};

void meters_begin(struct meters *meters, int64_t time_ns);
/* Also an instant, for gator's events. */
void meters_count(struct meters *meters, enum mali_counter counter, double amount, int64_t time_ns);
/* NAN for a level that is unknown after a loss. */
void meters_set(struct meters *meters, enum mali_counter counter, double level, int64_t time_ns);

/*
 * These emit amounts up to `time_ns`. An unavailable counter is held back in case its sign comes
 * later; if a report is due (`final`), it is emitted as unknown. An interval that is too short for
 * a reliable rate is merged with the one before, so each sample waits for the next, or for a
 * report.
 */
void meters_sample(struct meters *meters, int64_t time_ns, bool final);
void meter_sample(struct meters *meters, struct meter *meter, unsigned signs, int64_t time_ns,
		  bool final);
