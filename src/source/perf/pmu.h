/* This machine's PMUs as sysfs shows them, and how an event's name becomes a perf_event_attr. */
#pragma once

#include "catalog/expression.h"
#include "catalog/plan.h"
#include "catalog/pmu_layout.h"
#include "source/source.h"

#define PMU_DEVICES "/sys/bus/event_source/devices"

struct pmu {
	const char *name;
	bool present; /* false for one that is only described, to plan without the device */
	uint32_t type;
	bool copied;		/* from another machine, whose type means something else here */
	const char *identifier; /* or NULL */
	const char *cpus;	/* "0" or "0-3,6": open it once on each. NULL for all online */
	bool is_core;
	uint64_t midr;		  /* an Arm core's id, or 0 */
	struct pmu_layout layout; /* empty until pmus_read_layout() */
	bool has_layout;
	const struct pmu_model *model; /* its slot rules, or NULL */
	struct block block;	       /* no slots if their number is unknown */
	struct block cycle_counter;    /* gator has it apart from the slots */
	bool shares_filter;
};

/*
 * "hardware", "software", "hw_cache" and "raw" are always there, with perf's fixed types. An item
 * such as { .source = "perf", .pmu = "software", .terms = "config=3" } then resolves like any
 * other.
 */
struct pmus {
	const struct context *context;
	struct pmu **list; /* stb_ds array */
	struct arena arena;
};

struct pmu_event {
	const struct pmu *pmu;
	const struct item *item; /* if the catalog named it */
	uint64_t config[CONFIG_WORDS];
	const char *modifiers; /* "u", "k"...; "" for none */
	const char *unit;      /* a base unit, or NULL */
	double scale;
};

/* Also loads the built-in descriptions that suit the PMUs found. */
struct pmus *pmus_open(const struct context *context, struct error *error);
/* The same, but described PMUs stand in for absent ones. */
struct pmus *pmus_open_for_planning(const struct context *context, struct error *error);
void pmus_close(struct pmus *pmus);
/* Reads format/ and events/, once. */
const struct pmu_layout *pmus_read_layout(struct pmus *pmus, struct pmu *pmu);

/* Each is true for NULL. */
bool pmu_is_compatible(const struct pmu *pmu, const char *compat);
bool pmu_is_for_cpus(const struct pmu *pmu, const char *const *cpus);
/* Whether a described event is for this PMU: by Unit, Compat, CPU id or gator's counter set. */
bool pmus_offers(const struct pmus *pmus, const struct pmu *pmu, const struct item *item);

/*
 * Resolves "pmu/a=1,b=2/u", a catalog item's name, a name in some events/ or "r1a", with optional
 * ":modifiers". `scope`, which may be NULL, is that of the metric that names it. Appends one event
 * for each PMU instance to the stb_ds array: their counts add up.
 */
int pmus_resolve(struct pmus *pmus, const char *spec, const char *scope, struct pmu_event **events,
		 struct error *error);
struct demand pmu_event_demand(const struct pmu_event *event);

/*
 * A metric's expression or threshold with other metrics, literals and functions put in. What is
 * left as operands are names for pmus_resolve(), and those of is_time_operand().
 */
const struct expression *pmus_expand(struct pmus *pmus, const struct item *metric,
				     const struct expression *expression, struct arena *arena,
				     struct error *error);

/* The value of "#num_cpus" or another of perf's literals. */
int pmus_literal(const struct pmus *pmus, const char *name, double *value, struct error *error);

/* Marks each of the catalog's perf items that is not yet marked as available, or says why not. */
void pmus_mark_availability(struct pmus *pmus);
