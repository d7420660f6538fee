/*
 * A camera pipeline that reports to socscope: camera > ISP > NPU > encoder, at 30 frames a second.
 * Its engines are SIMULATED by threads that sleep. Now and then the NPU is too slow.
 *
 *	socscope stat -- pipeline
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "camera_events.h" /* socscope gen camera.json */

enum { FRAME_RATE = 30, ENGINES = 4, CROWDED_EVERY = 20, CROWDED_MS = 60 };

struct options {
	uint32_t frames;
	bool healthy;
};

struct engine {
	uint32_t number;
	unsigned usual_ms;
	const struct options *options;
	sem_t input;
	sem_t *output; /* NULL for the last */
	pthread_t thread;
};

static bool is_crowded(const struct options *options, uint32_t frame)
{
	return !options->healthy && frame % CROWDED_EVERY == CROWDED_EVERY / 2;
}

static void *run_engine(void *argument)
{
	struct engine *engine = argument;

	for (uint32_t frame = 0; frame < engine->options->frames; frame++) {
		bool slow =
			engine->number == CAMERA_ENGINE_NPU && is_crowded(engine->options, frame);

		sem_wait(&engine->input);
		camera_emit_task_begin(engine->number, frame);
		usleep(1000 * (slow ? CROWDED_MS : engine->usual_ms));
		camera_emit_task_end(engine->number, frame);
		if (engine->output)
			sem_post(engine->output);
	}
	return NULL;
}

/* As with real engines, a frame's tasks are queued at once, each behind a fence. */
static void submit(struct engine *engines, uint32_t frame)
{
	for (uint32_t number = 0; number < ENGINES; number++) {
		camera_emit_task_submit(number, frame);
		if (number)
			camera_emit_task_fence(number, frame, number - 1, frame);
	}
	if (is_crowded(engines->options, frame))
		camera_emit_crowded_scene(frame);
	sem_post(&engines[CAMERA_ENGINE_CAM].input);
}

static void measure_exposure(uint32_t frame)
{
	enum { PIXELS = 640 * 480 };
	uint32_t noise = frame, sum = 0;

	camera_emit_measure_exposure_begin(frame);
	for (int pixel = 0; pixel < PIXELS; pixel++) {
		noise = noise * 1664525 + 1013904223;
		sum += noise >> 24;
	}
	camera_emit_measure_exposure_end((float)sum / PIXELS);
}

static void wait_for_next_frame(struct timespec *due)
{
	due->tv_nsec += 1000000000 / FRAME_RATE;
	due->tv_sec += due->tv_nsec / 1000000000;
	due->tv_nsec %= 1000000000;
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, due, NULL);
}

static struct options parse_options(int argc, char **argv)
{
	struct options options = { 3 * FRAME_RATE, false };

	for (int i = 1; i < argc; i++) {
		char *end;
		double seconds = strtod(argv[i], &end);

		if (strcmp(argv[i], "--healthy") == 0) {
			options.healthy = true;
		} else if (!*end && seconds > 0 && seconds <= 1e6) {
			options.frames = seconds * FRAME_RATE;
		} else {
			fprintf(stderr, "usage: %s [--healthy] [SECONDS]\n", argv[0]);
			exit(2);
		}
	}
	return options;
}

int main(int argc, char **argv)
{
	const struct options options = parse_options(argc, argv);
	struct engine engines[ENGINES] = {
		{ CAMERA_ENGINE_CAM, 4 },
		{ CAMERA_ENGINE_ISP, 5 },
		{ CAMERA_ENGINE_NPU, 12 },
		{ CAMERA_ENGINE_ENC, 3 },
	};
	struct timespec due;

	for (int i = ENGINES - 1; i >= 0; i--) {
		engines[i].options = &options;
		engines[i].output = i + 1 < ENGINES ? &engines[i + 1].input : NULL;
		sem_init(&engines[i].input, 0, 0);
		if (pthread_create(&engines[i].thread, NULL, run_engine, &engines[i]) != 0) {
			fprintf(stderr, "%s: cannot start a thread\n", argv[0]);
			return 1;
		}
	}
	clock_gettime(CLOCK_MONOTONIC, &due);
	for (uint32_t frame = 0; frame < options.frames; frame++) {
		submit(engines, frame);
		measure_exposure(frame);
		wait_for_next_frame(&due);
	}
	for (int i = 0; i < ENGINES; i++)
		pthread_join(engines[i].thread, NULL);
	fprintf(stderr, "pipeline: %u frames went through SIMULATED engines\n", options.frames);
	return 0;
}
