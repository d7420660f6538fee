#include <stdio.h>

#include "base/units.h"
#include "source/tracepoints/quotas.h"

static void read_cgroup(const struct outlet *outlet, struct text line, struct quota *quota)
{
	uint64_t quota_us, period_us;
	char limit[160];

	if (!text_take_u64(&line, 10, &quota_us) || !text_take(&line, " ") ||
	    !text_take_u64(&line, 10, &period_us))
		return;
	snprintf(limit, sizeof(limit), "%s in every %s",
		 format_duration((double)quota_us * NS_PER_US).text,
		 format_duration((double)period_us * NS_PER_US).text);
	quota->cgroup = outlet_intern(outlet, text_trim(line));
	quota->limit = outlet_intern(outlet, text_of(limit));
}

void quotas_tell(struct router *router, struct text list)
{
	struct hit now = { .time_ns = router->watermark_ns, .current = NO_OWNER };
	struct spent_quota spent = { 0, { .watched = true } };
	struct text line;
	uint64_t tid;

	router_push(router, SYSTEM_QUOTA, &now)->spent = spent;
	for (size_t count = 0; count < 2 * QUOTAS_MAX_THREADS && text_take_line(&list, &line);
	     count++) {
		if (text_take(&line, "cgroup ")) {
			read_cgroup(router->outlet, line, &spent.quota);
		} else if (text_to_u64(line, &tid) && tid && tid <= INT32_MAX) {
			spent.tid = tid;
			router_push(router, SYSTEM_QUOTA, &now)->spent = spent;
		}
	}
}
