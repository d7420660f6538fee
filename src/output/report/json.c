#include <math.h>

#include "output/report/findings.h"
#include "output/report/json.h"
#include "output/report/profile.h"

enum { REPORT_VERSION = 1 };

static void put_stats(struct json_out *json, const char *key, const struct stats *stats)
{
	put_object(json, key);
	put_real(json, "mean", stats->mean);
	put_real(json, "p50", stats->p50);
	put_real(json, "p95", stats->p95);
	put_real(json, "p99", stats->p99);
	put_real(json, "max", stats->max);
	end_object(json);
}

static void put_inputs(struct json_out *json, const struct report *report)
{
	put_array(json, "inputs");
	array_each(input, report->inputs) {
		put_object(json, NULL);
		put_string(json, "name", input->name);
		put_string(json, "source", input->source);
		put_bool(json, "aligned", input->aligned);
		end_object(json);
	}
	end_array(json);
}

static void put_kinds(struct json_out *json, const struct report *report)
{
	put_array(json, "event_kinds");
	array_each(kind, report->kinds) {
		put_object(json, NULL);
		put_string(json, "input", kind->input);
		put_string(json, "name", kind->name);
		put_unsigned(json, "count", kind->count);
		put_bool(json, "used", kind->used);
		end_object(json);
	}
	end_array(json);
}

static void put_shares(struct json_out *json, const char *key, const struct report_share *shares,
		       bool of_processes)
{
	put_array(json, key);
	array_each(share, shares) {
		put_object(json, NULL);
		put_string(json, "name", share->name);
		put_real(json, "load_percent", share->percent);
		put_real(json, "busy_ns", share->busy_ns);
		put_bool(json, "estimated", share->estimated);
		if (of_processes) {
			put_id(json, "pid", share->pid);
			put_real(json, "memory_bytes", share->memory);
		}
		end_object(json);
	}
	end_array(json);
}

static void put_loads(struct json_out *json, const struct report *report)
{
	put_array(json, "loads");
	array_each(load, report->loads) {
		put_object(json, NULL);
		put_string(json, "name", load->name);
		put_real(json, "load_percent", load->percent);
		put_real(json, "busy_ns", load->busy_ns);
		put_bool(json, "estimated", load->estimated);
		put_real(json, "coverage", load->coverage);
		put_string(json, "method", load->method);
		put_real(json, "tasks", load->tasks ? (double)load->tasks->tasks : NAN);
		put_real(json, "clock_hz", load->clock ? load->clock->mean : NAN);
		put_string(json, "clock_method", load->clock ? load->clock->series->method : NULL);
		put_real(json, "memory_bytes", load->memory);
		put_shares(json, "queues", load->queues, false);
		put_shares(json, "processes", load->processes, true);
		end_object(json);
	}
	end_array(json);
}

static void put_engine_lists(struct json_out *json, const struct report_engine *engine)
{
	put_array(json, "phases");
	array_each(phase, engine->phases) {
		put_object(json, NULL);
		put_string(json, "name", phase->name);
		put_stats(json, "run_ns", &phase->run);
		end_object(json);
	}
	end_array(json);
	put_array(json, "processes");
	array_each(process, engine->processes) {
		put_object(json, NULL);
		put_signed(json, "pid", process->pid);
		put_string(json, "name", process->name);
		put_unsigned(json, "tasks", process->tasks);
		put_real(json, "busy_ns", process->busy_ns);
		end_object(json);
	}
	end_array(json);
	put_array(json, "waits_on");
	array_each(dependency, engine->waits_on) {
		put_object(json, NULL);
		put_string(json, "engine", dependency->engine ? dependency->engine->name : NULL);
		put_unsigned(json, "tasks", dependency->tasks);
		end_object(json);
	}
	end_array(json);
}

static void put_engines(struct json_out *json, const struct report *report)
{
	put_array(json, "engines");
	array_each(engine, report->engines) {
		put_object(json, NULL);
		put_string(json, "name", engine->engine->name);
		put_string(json, "source", engine->engine->subject.source);
		put_string(json, "method", engine->engine->method);
		put_bool(json, "estimated", engine->engine->estimated);
		put_unsigned(json, "tasks", engine->tasks);
		put_unsigned(json, "completed", engine->completed);
		put_unsigned(json, "submit_only", engine->submit_only);
		put_unsigned(json, "truncated",
			     engine->tasks - engine->completed - engine->submit_only);
		put_real(json, "busy_ns", engine->busy_ns);
		put_real(json, "busy_percent", engine->busy_percent);
		put_unsigned(json, "capacity", engine->engine->capacity);
		put_stats(json, "wait_ns", &engine->wait);
		put_stats(json, "fence_wait_ns", &engine->fence_wait);
		put_stats(json, "engine_wait_ns", &engine->engine_wait);
		put_stats(json, "run_ns", &engine->run);
		put_engine_lists(json, engine);
		end_object(json);
	}
	end_array(json);
}

static void put_paths(struct json_out *json, const struct report *report)
{
	put_array(json, "critical_paths");
	array_each(path, report->paths) {
		put_object(json, NULL);
		put_unsigned(json, "count", path->count);
		put_real(json, "period_ns", path->period_ns);
		put_stats(json, "latency_ns", &path->latency);
		put_string(json, "limit", path->limit ? path->limit->name : NULL);
		put_array(json, "stages");
		array_each(stage, path->stages) {
			put_object(json, NULL);
			put_string(json, "engine", stage->engine->name);
			put_stats(json, "queue_ns", &stage->queue);
			put_stats(json, "run_ns", &stage->run);
			put_unsigned(json, "late", stage->late);
			end_object(json);
		}
		end_array(json);
		end_object(json);
	}
	end_array(json);
}

static void put_spans(struct json_out *json, const struct report *report)
{
	put_array(json, "spans");
	array_each(span, report->spans) {
		put_object(json, NULL);
		put_string(json, "name", span->name);
		put_string(json, "source", span->source);
		put_id(json, "pid", span->pid);
		put_string(json, "process", span->process);
		put_bool(json, "asynchronous", span->on_track);
		put_unsigned(json, "count", span->count);
		put_unsigned(json, "truncated", span->truncated);
		put_real(json, "total_ns", span->run.count ? span->total_ns : NAN);
		put_stats(json, "run_ns", &span->run);
		end_object(json);
	}
	end_array(json);
}

static void put_counter_figures(struct json_out *json, const struct report_counter *counter)
{
	put_string(json, "kind", series_kind_name(counter->series->kind));
	switch (counter->series->kind) {
	case SERIES_AMOUNT:
		put_real(json, "total", counter->total);
		put_real(json, "rate", counter->rate);
		put_real(json, "ci95", counter->ci95);
		return;
	case SERIES_LEVEL:
		put_real(json, "last", counter->last);
		break;
	case SERIES_DISTRIBUTION:
		put_real(json, "count", counter->reason ? NAN : (double)counter->count);
		put_real(json, "variance", counter->variance);
		break;
	}
	put_real(json, "min", counter->min);
	put_real(json, "mean", counter->mean);
	put_real(json, "max", counter->max);
}

void put_series_labels(struct json_out *json, const struct series *series)
{
	put_object(json, "labels");
	for (size_t i = 0; i < SERIES_MAX_LABELS && series->labels[i].key; i++)
		put_string(json, series->labels[i].key, series->labels[i].value);
	end_object(json);
}

static void put_counters(struct json_out *json, const struct report *report)
{
	put_array(json, "counters");
	array_each(counter, report->counters) {
		const struct series *series = counter->series;

		put_object(json, NULL);
		put_string(json, "name", series->name);
		put_series_labels(json, series);
		put_string(json, "source", series->subject.source);
		put_string(json, "engine", series->engine);
		put_string(json, "quantity", series->quantity);
		put_string(json, "unit", series->unit);
		put_string(json, "method", series->method);
		put_real(json, "coverage", counter->coverage);
		put_bool(json, "estimated", counter->estimated);
		put_bool(json, "aggregate", series->aggregate);
		put_real(json, "peak", series->peak ? series->peak : NAN);
		put_string(json, "reason", counter->reason);
		put_counter_figures(json, counter);
		end_object(json);
	}
	end_array(json);
}

static void put_masters(struct json_out *json, const struct report *report)
{
	put_array(json, "masters");
	array_each(master, report->masters) {
		put_object(json, NULL);
		put_string(json, "name", master->name);
		put_bool(json, "aggregate", master->all);
		put_real(json, "read", master->read);
		put_real(json, "written", master->written);
		put_real(json, "total", master->total);
		put_real(json, "ci95", master->estimated ? master->ci95 : NAN);
		put_bool(json, "estimated", master->estimated);
		put_bool(json, "whole", master_is_whole(master));
		end_object(json);
	}
	end_array(json);
}

static void put_frame_lists(struct json_out *json, const struct report_frame_stream *stream)
{
	put_array(json, "late");
	array_each(late, stream->late) {
		put_object(json, NULL);
		put_unsigned(json, "sequence", late->sequence);
		put_time(json, "time_ns", late->time_ns);
		put_time(json, "latency_ns", late->latency_ns);
		end_object(json);
	}
	end_array(json);
	put_array(json, "gaps");
	array_each(gap, stream->gaps) {
		put_object(json, NULL);
		put_unsigned(json, "after_sequence", gap->after_sequence);
		put_unsigned(json, "missing", gap->missing);
		put_time(json, "time_ns", gap->time_ns);
		put_string(json, "detected_by", gap_evidence_name(gap->detected_by));
		put_string(json, "cause", cause_kind_name(gap->cause.kind));
		put_time(json, "starved_ns", gap->cause.starved_ns);
		end_object(json);
	}
	end_array(json);
	put_array(json, "stalls");
	array_each(stall, stream->stalls) {
		put_object(json, NULL);
		put_time(json, "time_ns", stall->time_ns);
		put_time(json, "duration_ns", stall->length_ns);
		put_bool(json, "over", stall->over);
		put_string(json, "cause", cause_kind_name(stall->cause.kind));
		end_object(json);
	}
	end_array(json);
}

static void put_frame_streams(struct json_out *json, const struct report *report)
{
	put_array(json, "frame_streams");
	array_each(stream, report->frame_streams) {
		put_object(json, NULL);
		put_string(json, "name", stream->stream->name);
		put_string(json, "kind", stream->stream->kind);
		put_string(json, "driver", stream->stream->driver);
		put_real(json, "buffers",
			 stream->stream->buffers ? (double)stream->stream->buffers : NAN);
		put_unsigned(json, "frames", stream->frames);
		if (isnan(stream_dropped(stream)))
			put_null(json, "dropped");
		else
			put_unsigned(json, "dropped", stream->dropped);
		put_unsigned(json, "dropped_upstream", stream->dropped_upstream);
		put_unsigned(json, "damaged", stream_damaged(stream));
		put_unsigned(json, "late_count", stream->late_count);
		put_real(json, "fps", stream->fps);
		put_real(json, "period_ns", stream->period_ns);
		put_real(json, "refresh_hz", stream_refresh_rate(stream->stream));
		put_stats(json, "latency_ns", &stream->latency);
		put_frame_lists(json, stream);
		end_object(json);
	}
	end_array(json);
}

static void put_threads(struct json_out *json, const struct report *report)
{
	put_array(json, "threads");
	array_each(thread, report->threads) {
		const struct owner *identity = &thread->identity;

		put_object(json, NULL);
		put_id(json, "pid", identity->pid);
		put_signed(json, "tid", identity->tid);
		put_string(json, "name", identity->name);
		put_time(json, "running_ns", thread->running_ns);
		put_time(json, "runnable_ns", thread->runnable_ns);
		put_time(json, "sleeping_ns", thread->sleeping_ns);
		put_time(json, "unknown_ns", thread->unknown_ns);
		end_object(json);
	}
	end_array(json);
	put_array(json, "cpus");
	array_each(cpu, report->cpus) {
		put_object(json, NULL);
		put_unsigned(json, "cpu", cpu->number);
		put_time(json, "running_ns", cpu->running_ns);
		put_time(json, "idle_ns", cpu->idle_ns);
		end_object(json);
	}
	end_array(json);
}

static void put_remarks(struct json_out *json, const struct report *report)
{
	put_array(json, "losses");
	array_each(loss, report->losses) {
		put_object(json, NULL);
		put_string(json, "source", loss->source);
		put_string(json, "input", loss->input);
		if (loss->records)
			put_unsigned(json, "records", loss->records);
		else
			put_null(json, "records");
		put_string(json, "reason", loss->reason);
		end_object(json);
	}
	end_array(json);
	put_array(json, "notes");
	array_each(note, report->notes) {
		put_object(json, NULL);
		put_string(json, "source", note->source);
		put_string(json, "text", note->text);
		end_object(json);
	}
	end_array(json);
}

void report_write_json(const struct report *report, struct json_out *json, const char *key)
{
	put_object(json, key);
	put_unsigned(json, "version", REPORT_VERSION);
	put_string(json, "clock", report->clock);
	put_time(json, "start_ns", report->start_ns);
	put_time(json, "from_ns", report->from_ns);
	/* Counts that took no time at all are from a log that does not say how long they took. */
	put_time(json, "duration_ns",
		 report->duration_ns || !report->counters ? report->duration_ns : TIME_UNKNOWN);
	put_inputs(json, report);
	put_kinds(json, report);
	put_loads(json, report);
	put_engines(json, report);
	put_paths(json, report);
	put_spans(json, report);
	put_counters(json, report);
	put_masters(json, report);
	put_frame_streams(json, report);
	put_threads(json, report);
	profiles_put_json(json, report);
	findings_put_json(json, report);
	bounds_put_json(json, report);
	put_remarks(json, report);
	end_object(json);
}
