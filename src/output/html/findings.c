#include "output/html/findings.h"
#include "analysis/causes/wording.h"
#include "output/report/findings.h"
#include "output/report/verdict.h"
#include "output/tracks.h"
#include "timeline/timeline.h"

static void put_verdict(const struct report *report, struct json_out *json)
{
	static const char *const tones[] = {
		[STYLE_PLAIN] = "plain", [STYLE_BOLD] = "bold",	      [STYLE_DIM] = "dim",
		[STYLE_GOOD] = "good",	 [STYLE_WARNING] = "warning", [STYLE_BAD] = "bad",
	};
	struct verdict_line *lines = verdict_lines(report);

	put_array(json, "verdict");
	array_each(line, lines) {
		put_object(json, NULL);
		put_string(json, "text", line->text);
		put_string(json, "tone", line->is_advice ? "advice" : tones[line->style]);
		end_object(json);
		free(line->text);
	}
	end_array(json);
	arrfree(lines);
}

void html_write_words(const struct report *report, struct json_out *json)
{
	put_verdict(report, json);
	put_array(json, "findings");
	array_each(finding, report->findings) {
		put_object(json, NULL);
		put_string(json, "text", finding->text);
		put_array(json, "remarks");
		array_each(remark, finding->remarks)
			put_string(json, NULL, *remark);
		end_array(json);
		put_string(json, "advice", finding->advice);
		end_object(json);
	}
	end_array(json);
}

/* Writes the text, and empties it. */
static void put_phrase(struct json_out *json, const char *key, struct buffer *text)
{
	put_text(json, key, buffer_text(text));
	text->size = 0;
}

static void put_link(const struct link *links, size_t index, struct html_stacks *stacks,
		     struct json_out *json)
{
	const struct link *link = &links[index];
	struct buffer text = { 0 };

	put_object(json, NULL);
	put_string(json, "kind", link_kind_name(link->kind));
	put_link_subject(&text, link);
	put_phrase(json, "subject", &text);
	put_step(&text, links, index);
	put_phrase(json, "deed", &text);
	put_calls(&text, &link->place);
	put_phrase(json, "calls", &text);
	put_id(json, "tid", link->thread.tid);
	put_id(json, "cpu", link->cpu);
	put_string(json, "resource", link->resource);
	put_string(json, "element", link->element);
	put_time(json, "duration_ns", link->duration_ns);
	put_time(json, "usual_ns", link->usual_ns);
	put_unsigned(json, "stack", html_stack_number(stacks, link->stack));
	put_array(json, "stretches");
	for (size_t i = 0; i < link->stretch_count; i++) {
		put_array(json, NULL);
		put_signed(json, NULL, link->stretches[i].begin_ns);
		put_signed(json, NULL, link->stretches[i].end_ns);
		end_array(json);
	}
	end_array(json);
	end_object(json);
	buffer_free(&text);
}

static void put_chain(const struct link *links, size_t count, int64_t begin_ns, int64_t end_ns,
		      struct html_stacks *stacks, struct json_out *json)
{
	put_object(json, "chain");
	put_time(json, "begin_ns", begin_ns);
	put_time(json, "end_ns", end_ns);
	put_array(json, "links");
	for (size_t i = 0; i < count; i++)
		put_link(links, i, stacks, json);
	end_array(json);
	end_object(json);
}

static void put_instance(const struct instance *instance, bool told, struct html_stacks *stacks,
			 struct json_out *json)
{
	const struct blame *blame = &instance->blame;

	put_object(json, NULL);
	put_string(json, "stream", instance->stream->stream->name);
	put_time(json, "time_ns", instance->time_ns);
	put_time(json, "healthy_ns", blame->healthy_ns);
	put_bool(json, "told", told);
	put_chain(blame->link_count ? &instance->stream->links[blame->first_link] : NULL,
		  blame->link_count, blame->begin_ns, blame->end_ns, stacks, json);
	end_object(json);
}

void html_write_stories(const struct report *report, const struct timeline *main,
			struct html_stacks *stacks, struct json_out *json)
{
	struct buffer title = { 0 };

	put_array(json, "stories");
	array_each(finding, report->findings) {
		const struct timeline *timeline = finding->chain_timeline;
		const struct instance *told = finding_told_instance(finding);

		put_object(json, NULL);
		put_unsigned(json, "timeline",
			     timeline && main && timeline->index != main->index ? timeline->index
										: 0);
		put_string(json, "series",
			   finding->series ? series_title(&title, finding->series) : NULL);
		put_chain(finding->chain, arrlenu(finding->chain), finding->chain_begin_ns,
			  finding->chain_end_ns, stacks, json);
		put_array(json, "instances");
		array_each(instance, finding->instances)
			put_instance(instance, instance == told, stacks, json);
		end_array(json);
		end_object(json);
	}
	end_array(json);
	buffer_free(&title);
}
