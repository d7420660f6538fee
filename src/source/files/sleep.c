#include <math.h>
#include <stdio.h>

#include "source/files/sleep.h"
#include "source/series_rule.h"

#define LONGEST_DELAY_MS 3600e3

static const struct root this_machine = { "" };

bool device_is_asleep(const char *status_path)
{
	char status[16];

	root_read_line(&this_machine, status_path, status, sizeof(status));
	return strcmp(status, "suspended") == 0 || strcmp(status, "suspending") == 0;
}

static struct text read_beside(const struct root *root, const char *path, const char *name,
			       char *line, size_t size)
{
	char *other = xasprintf("%.*s/%s", (int)(strrchr(path, '/') - path), path, name);

	root_read_line(root, other, line, size);
	free(other);
	return text_of(line);
}

struct rest rest_for(const struct gauge *gauge, const struct root *root)
{
	struct rest rest = { gauge->rule };
	const char *status = gauge->status_path;
	double delay_ms;
	char line[32];

	if (!status || !gauge->rule->sleep.postponed ||
	    text_is(read_beside(root, status, "control", line, sizeof(line)), "on") ||
	    text_is(read_beside(root, status, "runtime_status", line, sizeof(line)), "unsupported"))
		return rest;
	delay_ms =
		field_number(read_beside(root, status, "autosuspend_delay_ms", line, sizeof(line)));
	if (isnan(delay_ms))
		delay_ms = (double)gauge->rule->sleep.delay_ms;
	/* With a negative delay, the device never sleeps. */
	rest.delay_ns = (int64_t)fmin(fmax(delay_ms, 0), LONGEST_DELAY_MS) * NS_PER_MS;
	return rest;
}

/* Only a figure that has a reading for sleep, as a load does, can show that the device is busy. */
static bool shows_work(const struct file_rule *rule, struct text contents)
{
	struct fields fields = { 0 };

	if (!rule->sleep.reads)
		return false;
	if (!rule->patterns) {
		fields_set(&fields, text_of("value"), contents);
		return fields_evaluate(&fields, rule->series.value) > 0;
	}
	for (const char **pattern = rule->patterns; *pattern; pattern++) {
		bool matched = false;

		for (struct text rest = rule_rows(rule, contents);
		     pattern_take_row(*pattern, &rest, &fields); fields.count = 0) {
			if (fields_evaluate(&fields, rule->series.value) > 0)
				return true;
			matched = true;
		}
		if (matched)
			break;
	}
	return false;
}

void rest_observe(struct rest *rest, int outcome, struct text contents, int64_t time_ns)
{
	int64_t delay_ns = rest->delay_ns;

	if (!delay_ns || outcome == READ_RESTING)
		return;
	if (outcome == READ_ASLEEP || rest->until_ns) {
		rest->in_vain = outcome != READ_ASLEEP;
		rest->idle_since_ns = rest->until_ns = 0;
	}
	if (outcome == READ_ASLEEP || shows_work(rest->rule, contents)) {
		rest->idle_since_ns = 0;
		return;
	}
	if (!rest->idle_since_ns)
		rest->idle_since_ns = time_ns;
	/* Pauses shorter than the delay let no device sleep, so one that has them is read on. */
	if (time_ns - rest->idle_since_ns < (rest->in_vain ? delay_ns : delay_ns / 4))
		return;
	/* Older kernels round a delay of a second or more up to a whole second. */
	rest->until_ns = time_ns + delay_ns + (delay_ns < NS_PER_S ? 100 * NS_PER_MS : NS_PER_S);
}
