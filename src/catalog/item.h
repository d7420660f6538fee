/* Something that can be measured, in one shape for every vendor. Unknown strings are NULL. */
#pragma once

#include "base/text.h"

struct block;
struct expression;

/* In the vendor's own word: perf's are events, Adreno's and most of gator's are counters. */
enum item_kind { ITEM_COUNTER, ITEM_EVENT, ITEM_METRIC };
#define ITEM_KINDS "counter event metric"

enum item_class {
	CLASS_DELTA,	/* an amount since the last reading */
	CLASS_ABSOLUTE, /* a level, or a ratio */
	CLASS_INCIDENT, /* an amount at an instant */
	CLASS_ACTIVITY, /* states of each core */
};
#define ITEM_CLASSES "delta absolute incident activity"

enum item_origin {
	ORIGIN_SYSTEM,	/* a source's survey found it */
	ORIGIN_BUILTIN, /* data/ */
	ORIGIN_VENDOR,	/* the user's file, in a vendor's language */
	ORIGIN_BOARD,	/* the user's file, in ours */
};

enum availability {
	AVAILABILITY_UNKNOWN, /* as good as its source's probe */
	AVAILABLE,
	UNAVAILABLE,
};

struct attribute {
	const char *key; /* NULL ends the list */
	const char *value;
};

struct item {
	const char *name;
	enum item_kind kind;
	enum item_class class;
	const char *source; /* the name of the source that can measure it */
	const char *group;
	const char *description;
	const char *engine;	  /* what it measures, as people call it */
	const char *engine_class; /* see engine_class.h */
	const char *quantity;	  /* bandwidth, load, frequency... */
	const char *unit;	  /* a base unit, or what is counted */
	double scale;		  /* a raw value times this is in `unit`; 0 becomes 1 */
	double peak;		  /* the highest level, or rate of an amount; 0 if unknown */
	bool aggregate; /* overlaps others of its quantity, so must not be added to them */
	unsigned cores; /* how many units have it; 0 counts as 1 */

	/* How to draw it, in gator's words. */
	struct {
		const char *title, *label, *rendering, *composition, *display;
		uint32_t colour;
	} chart;

	/* What the hardware is told. */
	bool has_code;
	uint64_t code;
	const struct block *block; /* whose slots it competes for, unless its PMU says */
	const char *compat;	   /* a regex for a PMU's identifier; or GPUs: "A7XX", "G31 G52" */
	const char *word;	   /* a Mali counter's name in the layouts, then its aliases */
	const char *pmu;	   /* its sysfs name less the instance; NULL is the CPU's */
	const char *terms;	   /* "event=0x2a,umask=1" */
	const char *const *cpus;   /* the CPU ids that it is for, NULL-terminated; NULL for any */

	/* Metrics: see metric.h. */
	const struct expression *expression;
	/* The value is flagged if this is not 0; it uses the unscaled value. */
	const struct expression *threshold;
	const char *metric_groups; /* parted by ';' */

	/* All that the description said, as written: gator's path, regex, tracepoint, arg... */
	const struct attribute *attributes;

	enum availability availability;
	const char *reason; /* why it is unavailable, and the remedy */

	enum item_origin origin;
	const char *path;
	unsigned line;
	unsigned definition_line; /* of its formula or its code; 0 becomes `line` */
	const char *scope;	  /* names are unique within it, and looked up there first */
	const char *named_path;	  /* the same pointer for all items of one --describe */
	const struct item *known; /* the built-in item that it took its class and engine from */
	struct item *namesake;	  /* the previous item of this name */
};

const char *attribute_value(const struct attribute *attributes, const char *key);
const char *item_attribute(const struct item *item, const char *key);
bool item_is_from(const struct item *item, const char *source);
/* Whether a glob matches its name or one of a metric's groups, ignoring case. */
bool item_matches(const struct item *item, const char *glob);
/* NULL makes it available. The reason must live as long as the catalog. */
void item_set_reason(struct item *item, const char *reason);

/* "KB" gives "bytes" and multiplies `scale` by 1024. Other units stay; an empty one is NULL. */
const char *base_unit(const char *unit, double *scale);
