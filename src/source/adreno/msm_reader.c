#include <errno.h>
#include <unistd.h>

#include "source/adreno/meter.h"
#include "source/adreno/msm.h"

#define READ_SIZE (64 * KIB)
/* So that one poll ends, however fast records come. */
#define MAX_READS 64
/* A record that is this late is taken as lost. */
#define SILENCE_NS (50 * NS_PER_MS)
/* The two clocks drift apart by less than one part in this many. */
#define DRIFT 2000

static const char asleep[] = "the GPU gave no samples, as when it is idle and so suspended";

void msm_reader_start(struct msm_reader *reader, const struct gpu *gpu, int64_t period_ns)
{
	msm_get_param(gpu, MSM_PARAM_SUSPENDS, &reader->suspends);
	arrsetlen(reader->values, arrlenu(reader->places));
	reader->period_ns = period_ns;
	reader->bytes.size = 0;
	reader->started = false;
	reader->heard_ns = monotonic_now();
}

void msm_reader_free(struct msm_reader *reader)
{
	arrfree(reader->places);
	arrfree(reader->values);
	buffer_free(&reader->bytes);
}

/* Records are multiples of 8 bytes long, so each is aligned. */
static const struct msm_record *record_at(const struct msm_reader *reader, size_t index)
{
	return (const void *)(reader->bytes.data +
			      index * msm_record_size(arrlenu(reader->places)));
}

static int64_t device_time(const struct msm_record *record)
{
	return ticks_to_ns(record->timestamp, ALWAYS_ON_HZ);
}

static bool follows(const struct msm_record *record, uint32_t seqno)
{
	return record->seqno && record->seqno == seqno + 1;
}

/*
 * The driver's count of suspends distinguishes a sleep, which loses almost nothing, from other
 * restarts.
 */
static void explain_restart(struct msm_reader *reader, const struct gpu *gpu,
			    struct gpu_meter *meter, int64_t now_ns)
{
	uint64_t suspends = 0;

	msm_get_param(gpu, MSM_PARAM_SUSPENDS, &suspends);
	if (suspends > reader->suspends) {
		reader->suspends++;
		gpu_meter_pause(meter, asleep);
		return;
	}
	gpu_meter_lose(meter, now_ns, 0,
		       "the GPU's samples broke off: "
		       "they were not read in time, or it recovered from a hang");
}

/*
 * A record always arrives after it was taken, so the smallest delay gives the best offset between
 * the clocks.
 */
static void tie_clocks(struct msm_reader *reader, const struct msm_record *newest, bool anew,
		       int64_t now_ns)
{
	int64_t device_ns = device_time(newest), offset_ns = now_ns - device_ns;

	if (!anew && device_ns >= reader->device_ns)
		offset_ns =
			MIN(offset_ns, reader->offset_ns + (device_ns - reader->device_ns) / DRIFT);
	reader->offset_ns = offset_ns;
	reader->device_ns = device_ns;
}

static void take_record(struct msm_reader *reader, const struct msm_record *record,
			struct gpu_meter *meter)
{
	int64_t device_ns = device_time(record);
	struct snapshot snapshot = { MIN(device_ns, reader->device_ns) + reader->offset_ns,
				     device_ns, reader->values };

	for (size_t i = 0; i < arrlenu(reader->places); i++)
		reader->values[reader->places[i]] = record->values[i];
	gpu_meter_take(meter, &snapshot);
	reader->seqno = record->seqno;
	reader->started = true;
}

/* Takes the whole records, one unbroken run at a time. */
static void take_records(struct msm_reader *reader, const struct gpu *gpu, struct gpu_meter *meter)
{
	size_t size = msm_record_size(arrlenu(reader->places)), count = reader->bytes.size / size;
	int64_t now_ns = monotonic_now();

	for (size_t at = 0, end = 1; at < count; end++) {
		bool anew = !reader->started || !follows(record_at(reader, at), reader->seqno);

		while (end < count &&
		       follows(record_at(reader, end), record_at(reader, end - 1)->seqno))
			end++;
		if (anew && reader->started)
			explain_restart(reader, gpu, meter, now_ns);
		tie_clocks(reader, record_at(reader, end - 1), anew, now_ns);
		while (at < end)
			take_record(reader, record_at(reader, at++), meter);
		reader->heard_ns = now_ns;
	}
	reader->bytes.size -= count * size;
	memmove(reader->bytes.data, record_at(reader, count), reader->bytes.size);
}

int msm_reader_drain(struct msm_reader *reader, const struct gpu *gpu, struct gpu_meter *meter,
		     struct error *error)
{
	int64_t before_ns = monotonic_now();

	for (int i = 0; i < MAX_READS; i++) {
		ssize_t got =
			read(gpu->stream_fd, buffer_reserve(&reader->bytes, READ_SIZE), READ_SIZE);

		if (got < 0 && (errno == EAGAIN || errno == EINTR))
			break;
		if (got < 0)
			return error_errno(error, "cannot read the GPU's counter stream");
		if (!got)
			return error_set(error, "the GPU's counter stream has ended");
		reader->bytes.size += got;
		take_records(reader, gpu, meter);
	}
	if (before_ns - reader->heard_ns > reader->period_ns + SILENCE_NS)
		gpu_meter_pause(meter, asleep);
	return 0;
}
