#include "cli/period_excerpt.h"
#include "analysis/causes/causes.h"
#include "analysis/excerpt_check.h"
#include "base/units.h"
#include "pipeline/merge.h"
#include "pipeline/sources.h"

#define HEAD_NS (2 * NS_PER_S)

/* Live streams repeat their definitions, since a flight recording may begin anywhere too. */
static bool can_join(const struct stream *stream, const struct origin *origin)
{
	const struct source *importer = origin ? source_named(origin->source) : &capture_source;

	return importer == &capture_source ||
	       (importer && same_string(importer->joinable_encoding, stream->encoding));
}

/* A trial pass, which also has the capture's start, where most streams and levels first show. */
static bool is_enough(struct context context, struct input *input, struct excerpt excerpt,
		      struct filter period)
{
	struct excerpt_check check =
		excerpt_check_begin(excerpt.from_ns == INT64_MIN ? INT64_MIN : period.from_ns,
				    excerpt.to_ns == INT64_MAX ? INT64_MAX : period.to_ns);
	struct pipeline *pipeline = pipeline_new(&context, FILTER_NONE, causes_new(&context));
	struct merge *merge = merge_new(&context);
	struct packet packet;
	struct error ignored;
	size_t number;
	int result;

	excerpt.head_ns = HEAD_NS;
	context.excerpt = &excerpt;
	pipeline_subscribe(pipeline, &check.consumer);
	pipeline_add_input(pipeline, input_name(input), capture_source.name);
	result = merge_add(merge, input, &capture_source, &ignored);
	while (result == 0 && (result = merge_next(merge, &packet, &number, &ignored)) > 0)
		result = pipeline_push(pipeline, number, &packet, &ignored);
	if (result == 0)
		pipeline_finish(pipeline);
	pipeline_free(pipeline);
	merge_free(merge);
	input_rewind(input);
	return excerpt_check_end(&check) && result == 0;
}

struct excerpt *period_excerpt(const struct context *context, struct input *input,
			       struct filter period)
{
	struct excerpt *excerpt;

	if (period.from_ns <= 0 && period.to_ns == INT64_MAX)
		return NULL;
	excerpt = excerpt_find(input, MAX(period.from_ns, 0) - EXCERPT_LEAD_NS,
			       MIN(period.to_ns, TIME_LIMIT) + EXCERPT_TRAIL_NS, can_join);
	if (excerpt && is_enough(*context, input, *excerpt, period))
		return excerpt;
	excerpt_free(excerpt);
	return NULL;
}

int period_excerpt_remark(const struct excerpt *excerpt, struct pipeline *pipeline,
			  struct error *error)
{
	char *text = xasprintf(
		"only the capture's part from %s to %s was read: losses, counts of events and "
		"whatever began before it are not in this report; --whole reads all",
		excerpt->from_ns == INT64_MIN ? "its start"
					      : format_duration(excerpt->from_ns).text,
		excerpt->to_ns == INT64_MAX ? "its end" : format_duration(excerpt->to_ns).text);
	struct packet note = packet_note(NULL, text);
	int result = pipeline_push(pipeline, 0, &note, error);

	free(text);
	return result;
}
