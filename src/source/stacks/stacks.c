/* Where threads block and where they compute, through perf_event_open. */
#include "source/stacks/collector.h"
#include "source/stacks/decoder.h"
#include "source/stacks/system.h"

const struct source stacks_source = {
	.name = "stacks",
	.summary = "where threads block and compute, through perf events",
	.validation = "against perf report, and real pipelines under emulation",
	.probe = stacks_probe,
	.probe_clues = stacks_probe_clues,
	.collect = stacks_collect,
	.decode = stacks_decode,
};
