#include <math.h>

#include "track/codec.h"
#include "track/tasks.h"

/* A job's input and result are returned within this time of each other. */
#define TOGETHER_NS NS_PER_MS
/* No frame is coded faster than this. */
#define MIN_JOB_NS (100 * NS_PER_US)

enum { MAX_VOTES = 8 };

struct codec {
	const struct outlet *outlet;
	const struct engine *engine;
	double usual_ns; /* of the jobs whose begin was beyond doubt; or NAN */
	int early_votes; /* above 0 if it returns inputs before it has worked on them */
};

/* An input's trip, with the result that came with it, if any. */
struct job {
	const struct trip *input;
	const struct trip *result;
	int64_t submit_ns;
	int64_t begin_ns;
	int64_t end_ns;
};

struct codec *codec_new(const char *name, const struct outlet *outlet)
{
	const struct engine *engine = outlet_engine(
		outlet,
		(struct engine){ .name = name,
				 .method = "a job runs from when it has both buffers until they "
					   "are done",
				 .estimated = true });
	struct codec *codec;

	if (!engine)
		return NULL;
	codec = xcalloc(1, sizeof(*codec));
	*codec = (struct codec){ outlet, engine, .usual_ns = NAN };
	return codec;
}

void codec_free(struct codec *codec)
{
	free(codec);
}

const char *codec_name(const struct codec *codec)
{
	return codec->engine->name;
}

/* The last trip that was done by then, or NULL. */
static const struct trip *done_by(const struct buffer_queue *queue, int64_t time_ns)
{
	const struct trip *trip = queue_trip(queue, queue->trip_count);

	while (trip && trip->done_ns > time_ns)
		trip = queue_trip(queue, trip->serial - 1);
	return trip;
}

static const struct trip *done_with(const struct buffer_queue *queue, const struct trip *other)
{
	const struct trip *before = done_by(queue, other->done_ns);
	const struct trip *after =
		queue_trip(queue, before ? before->serial + 1 : queue->first_known_trip);
	int64_t before_ns = before ? other->done_ns - before->done_ns : INT64_MAX;
	int64_t after_ns = after ? after->done_ns - other->done_ns : INT64_MAX;

	if (MIN(before_ns, after_ns) > TOGETHER_NS)
		return NULL;
	return before_ns <= after_ns ? before : after;
}

static int64_t end_of(const struct trip *input, const struct trip *result)
{
	return result ? MAX(input->done_ns, result->done_ns) : input->done_ns;
}

/* All who have the device open take turns on it. */
static int64_t previous_end(const struct buffer_tracker *buffers, const struct buffer_queue *own,
			    const struct trip *input)
{
	int64_t end_ns = TIME_UNKNOWN;

	array_each(results, buffers->queues) {
		const struct buffer_queue *inputs;
		const struct trip *before;

		if ((*results)->minor != own->minor || (*results)->type != own->type)
			continue;
		inputs = buffers_find(buffers, (*results)->handle, own->type + 1);
		if (*results == own)
			before = queue_trip(inputs, input->serial - 1);
		else
			before = inputs ? done_by(inputs, input->done_ns - 1) : NULL;
		if (before)
			end_ns = MAX(end_ns, end_of(before, done_with(*results, before)));
	}
	return MIN(end_ns, input->done_ns);
}

static double distance(int64_t length_ns, double usual_ns)
{
	return fabs(log(MAX(length_ns, 1) / usual_ns));
}

/*
 * A decoder holds pictures back, so it may lack a buffer although it has some. If it got one while
 * an input waited, the job may have begun only then: its usual length decides.
 */
static int64_t begin_of(struct codec *codec, const struct buffer_queue *results,
			const struct job *job)
{
	bool one_for_one = job->result && job->input->stamp_ns &&
			   job->result->stamp_ns == job->input->stamp_ns;
	int64_t earliest_ns = job->begin_ns, likeliest_ns;
	size_t known = MIN(results->refill_count, QUEUE_HISTORY);
	bool in_doubt = false;

	for (size_t i = 0; i < known; i++)
		if (results->refills[i].was_empty &&
		    results->refills[i].time_ns < job->input->done_ns &&
		    (!job->result || results->refills[i].time_ns < job->result->done_ns))
			earliest_ns = MAX(earliest_ns, results->refills[i].time_ns);
	likeliest_ns = earliest_ns;
	for (size_t i = 0; i < known && !one_for_one && !job->input->queued_alone; i++) {
		int64_t length_ns = job->end_ns - results->refills[i].time_ns;

		if (length_ns <= 0 || length_ns > 0.9 * (job->end_ns - earliest_ns))
			continue;
		in_doubt = true;
		if (distance(length_ns, codec->usual_ns) <
		    distance(job->end_ns - likeliest_ns, codec->usual_ns))
			likeliest_ns = results->refills[i].time_ns;
	}
	if (in_doubt)
		return isnan(codec->usual_ns) ? TIME_UNKNOWN : likeliest_ns;
	if (isnan(codec->usual_ns))
		codec->usual_ns = MAX(job->end_ns - earliest_ns, 1);
	else if (job->result)
		codec->usual_ns = sqrt(codec->usual_ns * MAX(job->end_ns - earliest_ns, 1));
	return earliest_ns;
}

static struct job job_of(struct codec *codec, const struct buffer_tracker *buffers,
			 const struct buffer_queue *results, const struct trip *input)
{
	struct job job = { input, done_with(results, input), input->queued_ns, TIME_UNKNOWN };

	job.end_ns = end_of(input, job.result);
	if (input->queued_ns == TIME_UNKNOWN)
		return job;
	if (job.result)
		job.submit_ns = MAX(job.submit_ns, job.result->queued_ns);
	job.begin_ns = MAX(job.submit_ns, previous_end(buffers, results, input));
	job.begin_ns = begin_of(codec, results, &job);
	return job;
}

static void emit(const struct codec *codec, const struct job *job, struct owner owner)
{
	struct task *task =
		task_open(codec->outlet, codec->engine, (struct task_key){ (uintptr_t)codec });

	task->owner =
		job->input && job->input->queued_ns != TIME_UNKNOWN ? job->input->queuer : owner;
	task->submit_ns = job->submit_ns;
	task->begin_ns = codec->early_votes > 0 ? TIME_UNKNOWN : job->begin_ns;
	task->end_ns = job->end_ns;
	task_close(task);
}

/* Firmware that copies its input returns it at once, and the result much later. */
static void vote(struct codec *codec, const struct trip *input, const struct trip *result)
{
	int64_t lag_ns = result->done_ns - input->done_ns;
	int64_t kept_ns = time_between(input->queued_ns, input->done_ns);
	bool early = kept_ns != TIME_UNKNOWN &&
		     (kept_ns < MIN_JOB_NS || lag_ns > MAX(kept_ns, TOGETHER_NS));

	codec->early_votes = early ? MIN(codec->early_votes + 1, MAX_VOTES)
				   : MAX(codec->early_votes - 1, -MAX_VOTES);
}

void codec_deliver(struct codec *codec, const struct buffer_tracker *buffers,
		   const struct delivery *delivery)
{
	const struct buffer_queue *results = delivery->queue;
	struct buffer_queue *inputs =
		results ? buffers_find(buffers, results->handle, results->type + 1) : NULL;
	struct owner owner = system_event_owner(delivery->event);
	const struct trip *last = NULL;

	if (inputs && delivery->trip)
		last = done_with(inputs, delivery->trip)
			       ?: done_by(inputs, delivery->trip->done_ns);
	if (!last) {
		emit(codec,
		     &(struct job){ NULL, NULL, TIME_UNKNOWN, TIME_UNKNOWN,
				    delivery->event->time_ns },
		     owner);
		return;
	}
	vote(codec, last, delivery->trip);
	for (; inputs->accounted_trip < last->serial; inputs->accounted_trip++) {
		const struct trip *input = queue_trip(inputs, inputs->accounted_trip + 1);
		struct job job;

		if (!input)
			continue;
		job = job_of(codec, buffers, results, input);
		emit(codec, &job, owner);
	}
}
