#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/root.h"
#include "base/zstd_frames.h"
#include "capture/reader.h"
#include "capture/writer.h"
#include "unit.h"

enum { PACKET_COUNT = 200, PACKETS_PER_CHUNK = 20 };

static const struct stream streams[] = {
	{ "a", "a/1", "caf\xe9 100%41", "mono", "boot", 19200000, { "\0\xff", 2 } },
	{ "b", "b/2", "", "ticks", NULL },
	{ "b", "b/2", "third", "ticks", "" },
};
static const struct origin origins[] = { { "same", "a" }, { "same", "b" } };

static struct packet packet_numbered(uint64_t number)
{
	static const char bytes[] = "any \0 bytes \xff will do, and \x89MCAP0\r\n too";
	uint64_t random = number;
	struct packet packet = {
		.kind = random_below(&random, 3),
		.stream = &streams[random_below(&random, ARRAY_SIZE(streams))],
		.time_ns = random_below(&random, 4) ? (int64_t)random_next(&random) : TIME_UNKNOWN,
		.data = { bytes, random_below(&random, sizeof(bytes)) },
		.origin = number % 3 < 2 ? &origins[number % 3] : NULL,
	};

	if (packet.kind == PACKET_LOSS)
		packet.lost = random_next(&random);
	if (packet.kind != PACKET_DATA && random_below(&random, 2))
		packet.stream = NULL;
	return packet;
}

static struct buffer write_capture(void)
{
	int fd = memfd_create("capture", 0);
	struct capture_writer *writer = capture_writer_new(fd);
	struct buffer file = { 0 };

	for (uint64_t i = 0; i < PACKET_COUNT; i++) {
		struct packet packet = packet_numbered(i);

		assert_int_equal(capture_writer_put(writer, &packet), 0);
		if ((i + 1) % PACKETS_PER_CHUNK == 0)
			capture_writer_flush(writer);
	}
	assert_int_equal(capture_writer_finish(writer), 0);
	capture_writer_free(writer);
	lseek(fd, 0, SEEK_SET);
	read_to_end(fd, MIB, &file);
	close(fd);
	return file;
}

static bool same_stream(const struct stream *a, const struct stream *b)
{
	if (!a || !b)
		return a == b;
	return same_string(a->source, b->source) && same_string(a->encoding, b->encoding) &&
	       same_string(a->name, b->name) && same_string(a->clock, b->clock) &&
	       same_string(a->timebase, b->timebase) && a->tick_rate == b->tick_rate &&
	       text_same(a->layout, b->layout);
}

static bool same_packet(const struct packet *a, const struct packet *b)
{
	return a->kind == b->kind && a->time_ns == b->time_ns && a->lost == b->lost &&
	       text_same(a->data, b->data) && same_stream(a->stream, b->stream) &&
	       same_string(a->origin ? a->origin->source : NULL,
			   b->origin ? b->origin->source : NULL);
}

struct outcome {
	bool failed;
	uint64_t intact; /* the packets that came as written, in order */
	uint64_t others;
};

static struct outcome read_capture(struct text file)
{
	int fd = memfd_create("capture", 0), result = -1;
	struct outcome outcome = { 0 };
	struct capture_reader *reader;
	struct input *input;
	struct packet packet;
	struct error error;
	uint64_t next = 0;
	char path[32];

	write_all(fd, file);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	input = input_open(path, &error);
	reader = capture_reader_new(input, NULL, &error);
	while (reader && (result = capture_reader_next(reader, &packet, &error)) > 0) {
		bool found = false;

		for (uint64_t i = next; !found && i < PACKET_COUNT; i++) {
			struct packet written = packet_numbered(i);

			found = same_packet(&packet, &written);
			next = found ? i + 1 : next;
		}
		outcome.intact += found;
		outcome.others += !found;
	}
	outcome.failed = result < 0;
	capture_reader_free(reader);
	input_close(input);
	close(fd);
	return outcome;
}

static void every_field_survives(void **state)
{
	struct buffer file = write_capture();
	struct outcome outcome = read_capture(buffer_text(&file));

	assert_false(outcome.failed);
	assert_int_equal(outcome.intact, PACKET_COUNT);
	assert_int_equal(outcome.others, 0);
	buffer_free(&file);
}

static void a_cut_keeps_whole_chunks_and_is_marked(void **state)
{
	struct buffer file = write_capture();
	uint64_t before = 0;

	for (size_t size = 64; size < file.size; size += 37) {
		struct outcome outcome = read_capture(text_head(buffer_text(&file), size));

		assert_false(outcome.failed);
		assert_true(outcome.intact >= before);
		assert_int_equal(outcome.intact % PACKETS_PER_CHUNK, 0);
		assert_true(outcome.others == 1 || outcome.intact == PACKET_COUNT);
		before = outcome.intact;
	}
	assert_int_equal(before, PACKET_COUNT);
	buffer_free(&file);
}

static void no_damage_goes_unnoticed(void **state)
{
	struct buffer file = write_capture();
	uint64_t random = 1;

	for (int round = 0; round < 1500; round++) {
		char *byte = &file.data[random_below(&random, file.size)], before = *byte;
		struct outcome outcome;

		*byte = (char)(before ^ (1 + random_below(&random, 255)));
		outcome = read_capture(buffer_text(&file));
		assert_true(outcome.failed || outcome.intact == PACKET_COUNT || outcome.others);
		*byte = before;
	}
	buffer_free(&file);
}

/* The static builds have no code for them. */
static void zstd_frames_from_before_1_0_are_damage(void **state)
{
	static const char bytes[] = "\x27\xb5\x2f\xfd\x20\x02\x40\x00\x02hi\xc0\x00\x00";
	const struct text old = { bytes, sizeof(bytes) - 1 };
	ZSTD_DCtx *decompressor = ZSTD_createDCtx();
	ZSTD_CCtx *compressor = ZSTD_createCCtx();
	struct buffer frames = { 0 };
	char out[6];

	assert_true(zstd_stated_size(old) == ZSTD_CONTENTSIZE_ERROR);
	assert_false(zstd_unpack(decompressor, old, out, 2));
	zstd_pack(compressor, text_of("ab"), &frames);
	zstd_pack(compressor, text_of("cd"), &frames);
	assert_true(zstd_unpack(decompressor, buffer_text(&frames), out, 4));
	assert_memory_equal(out, "abcd", 4);
	buffer_put_text(&frames, old);
	assert_false(zstd_unpack(decompressor, buffer_text(&frames), out, 6));
	buffer_free(&frames);
	ZSTD_freeCCtx(compressor);
	ZSTD_freeDCtx(decompressor);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_field_survives),
		cmocka_unit_test(a_cut_keeps_whole_chunks_and_is_marked),
		cmocka_unit_test(no_damage_goes_unnoticed),
		cmocka_unit_test(zstd_frames_from_before_1_0_are_damage),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
