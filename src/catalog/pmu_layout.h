/* How a PMU's terms become config words, and its slot rules: from sysfs or a board file. */
#pragma once

#include "base/error.h"
#include "catalog/catalog.h"

enum { CONFIG_WORDS = 4 };

struct pmu_field {
	const char *name;
	unsigned word; /* 0 is config, 1 is config1... */
	uint64_t bits;
};

struct pmu_alias {
	const char *name;
	const char *terms;
	const char *unit; /* a base unit, or NULL */
	double scale;
};

/* Both are stb_ds arrays. */
struct pmu_layout {
	struct pmu_field *fields;
	struct pmu_alias *aliases;
};

/*
 * The slot rules of a kind of PMU, which sysfs lacks, and enough of its format to plan without the
 * device.
 */
struct pmu_model {
	const char *name;	  /* less its instance: "imx8_ddr" */
	const char *instance;	  /* the usual one: "imx8_ddr0" */
	const char **identifiers; /* globs of the chips that it is for; NULL for all */
	/* What `identifier` would say, for kernels that lack it. An stb_ds array. */
	struct pmu_identity {
		const char *identifier;
		const char *compatible; /* an entry of the device tree */
		const char *capability; /* a file in caps/ that must not be 0, or NULL */
	} * identities;
	int64_t overflow_ns; /* the shortest time in which a counter can overflow; 0 if none can */
	struct pmu_layout layout;
	struct block block; /* no slots if their number is unknown */
	/* Rules name events by their value of `config`. Both are stb_ds arrays. */
	struct fixed_counter {
		uint64_t config;
		unsigned slot;
	} * fixed;
	uint64_t *filtered;
	struct pmu_field
		*slot_fields;	    /* stb_ds array; the first that is not 0 is an event's slot */
	uint64_t filter_event_bits; /* those of `config` that tell a filtered event */
	unsigned filter_words;	    /* a bit for each config word that such events must share */
	bool all_set_filter;	    /* any event that is added overwrites the filter */
	const char *filter_unless;  /* a file in caps/ that is 1 if each slot has its own filter */
};

/* A line of gator's pmus.xml. */
struct gator_pmu {
	const char *id; /* a sysfs name, where %d stands for digits and %s for anything */
	const char *counter_set;
	uint32_t *cpuids;    /* stb_ds array of implementer << 12 | part */
	unsigned slot_count; /* beside its cycle counter */
};

/* Both are stb_ds arrays; users' entries come first. */
struct pmu_knowledge {
	struct pmu_model **models;
	struct gator_pmu *gator_pmus;
};

struct pmu_knowledge *catalog_pmus(struct catalog *catalog);
/* For a PMU's name with or without its instance, and its identifier if known; or NULL. */
const struct pmu_model *catalog_pmu_model(struct catalog *catalog, const char *name,
					  const char *identifier);

/* Whether `name`, such as hisi_sccl1_ddrc0, is an instance of `pattern`, such as hisi_sccl,ddrc. */
bool pmu_name_matches(const char *pattern, const char *name);
/* Reads "config1:0-7,16" into `word` and `bits`. */
bool pmu_field_parse(struct text format, struct pmu_field *field);
uint64_t pmu_field_value(const struct pmu_field *field, const uint64_t config[CONFIG_WORDS]);
/* Copies the config words that have a bit in `words`. */
void pmu_config_copy(uint64_t to[CONFIG_WORDS], const uint64_t from[CONFIG_WORDS], unsigned words);
/* Ignores case. */
const struct pmu_alias *pmu_layout_alias(const struct pmu_layout *layout, struct text name);
/* Applies "axid-read,axi_id=0x70" to `config`. */
int pmu_layout_encode(const struct pmu_layout *layout, struct text terms,
		      uint64_t config[CONFIG_WORDS], struct error *error);
void pmu_layout_free(struct pmu_layout *layout);

/* The parts of "pmu/terms/modifiers" or "name:modifiers". */
struct event_spec {
	struct text pmu; /* empty for a bare name */
	struct text terms;
	struct text modifiers;
};

struct event_spec event_spec_parse(const char *text);
