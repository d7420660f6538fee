#include "unit.h"

#include "analysis/bounds.h"

/* A GPU that was idle on the whole, whose fragment queue did all of its work. */
static struct report *report_with_cause(enum link_kind kind, const char *resource)
{
	static const struct series fragments = { { .source = "mali_gpu" },
						 .kind = SERIES_LEVEL,
						 .name = "MaliFragQueueUtil",
						 .engine = "GPU",
						 .unit = "%" };
	static const struct engine queue = { .name = "slot 0", .part_of = "GPU" };
	static const struct engine codec = { .name = "encoder", .part_of = "VPU" };
	struct report *report = xcalloc(1, sizeof(*report));
	struct finding *finding =
		report_add_finding(report, "dropped_frames", 0, "Frames were lost.");
	struct catalog *catalog = catalog_new();

	finding->advice = "a faster clock";
	arrput(finding->chain, ((struct link){ kind, .resource = resource }));
	arrput(report->counters, ((struct report_counter){ &fragments, 1, .mean = 97 }));
	arrput(report->engines, (struct report_engine){ &queue });
	arrput(report->engines, (struct report_engine){ &codec });
	bounds_report(catalog, report);
	catalog_free(catalog);
	assert_null(report->bounds);
	return report;
}

static bool joins(enum link_kind kind, const char *resource)
{
	struct report *report = report_with_cause(kind, resource);
	bool joined = report->findings->remarks;

	if (joined) {
		assert_string_equal(*report->findings->remarks,
				    "Over the whole period, GPU was fragment-bound: the fragment "
				    "queue worked in 97.0% of its active cycles.");
		assert_string_equal(report->findings->advice,
				    "fewer pixels, layers or passes; a faster clock");
	}
	report_free(report);
	return joined;
}

static void the_bound_joins_only_what_that_gpu_caused(void **state)
{
	assert_true(joins(LINK_ENGINE, "GPU"));
	assert_true(joins(LINK_ENGINE, "slot 0"));
	assert_false(joins(LINK_ENGINE, "encoder"));
	assert_false(joins(LINK_ENGINE, "GPU #2"));
	assert_false(joins(LINK_ENGINE, NULL));
	assert_false(joins(LINK_INTERRUPT, "GPU"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_bound_joins_only_what_that_gpu_caused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
