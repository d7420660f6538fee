#include "catalog/catalog.h"
#include "source/ttrace/counters.h"
#include "source/ttrace/ttrace.h"

static int survey(const struct context *context, struct error *error)
{
	for (size_t i = 0; i < TTRACE_COUNTER_COUNT; i++) {
		const struct series *series = &ttrace_counters[i];
		struct item item = {
			.name = series->name,
			.class = series->kind == SERIES_AMOUNT ? CLASS_DELTA : CLASS_ABSOLUTE,
			.source = TTRACE_NAME,
			.group = "PowerVR Timed Trace",
			.description = series->description,
			.engine = series->engine,
			.quantity = series->quantity,
			.unit = series->unit,
		};

		catalog_add(context->catalog, &item);
	}
	return 0;
}

const struct source ttrace_source = {
	.name = TTRACE_NAME,
	.summary = "PowerVR SGX driver activity, from its Timed Trace dumps",
	.validation =
		"against rings and logs that the vendor's code wrote for synthetic workloads; "
		"live, against a stand-in for /dev/kmsg",
	.file_kinds = "PowerVR Timed Trace kernel logs and ring images",
	.probe = ttrace_probe,
	.survey = survey,
	.collect = ttrace_collect,
	.recognise = ttrace_recognise,
	.import = ttrace_import,
	.decode = ttrace_decode,
};
