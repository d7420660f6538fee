#include "source/adreno/meter.h"
#include "source/counting/counts.h"

static void send_packet(struct gpu_meter *meter, int64_t time_ns)
{
	meter->sent_ns = MAX(meter->sent_ns, time_ns);
	packet_put(meter->sink,
		   packet_data(meter->stream, meter->sent_ns, buffer_text(&meter->packet)));
	meter->packet.size = 0;
}

/* Of each group that has values from `first` on. */
static void send_readings(struct gpu_meter *meter, size_t first, uint16_t flags)
{
	struct counts_reading reading = { 0, flags, meter->device_ns, meter->device_ns,
					  meter->values };

	if (first < meter->steady_count)
		counts_put_reading(&meter->packet, &reading, meter->steady_count);
	reading.group = meter->turn_group;
	reading.counts += meter->steady_count;
	if (meter->count > meter->steady_count)
		counts_put_reading(&meter->packet, &reading, meter->count - meter->steady_count);
	send_packet(meter, meter->time_ns);
}

void gpu_meter_send(struct gpu_meter *meter, int64_t now_ns)
{
	if (meter->unsent) {
		send_readings(meter, 0, 0);
		meter->unsent = false;
	} else if (meter->gap) {
		counts_put_gap(&meter->packet, meter->gap);
		send_packet(meter, now_ns);
	}
}

void gpu_meter_pause(struct gpu_meter *meter, const char *reason)
{
	if (meter->unsent)
		gpu_meter_send(meter, meter->time_ns);
	meter->gap = reason;
	meter->kept = 0;
}

void gpu_meter_lose(struct gpu_meter *meter, int64_t time_ns, uint64_t samples, const char *reason)
{
	gpu_meter_pause(meter, reason);
	packet_put(meter->sink, packet_loss(NULL, time_ns, samples, reason));
}

void gpu_meter_begin_turn(struct gpu_meter *meter, uint16_t group, size_t count, size_t kept)
{
	meter->turn_group = group;
	meter->count = count;
	meter->kept = MIN(meter->kept, kept);
	meter->turn_amount = 0;
	meter->turn_ns = 0;
}

static bool went_backwards(const struct gpu_meter *meter, const struct snapshot *snapshot)
{
	for (size_t i = 0; i < meter->kept; i++)
		if (snapshot->values[i] < meter->values[i])
			return true;
	return meter->kept && snapshot->device_ns < meter->device_ns;
}

void gpu_meter_take(struct gpu_meter *meter, const struct snapshot *snapshot)
{
	if (went_backwards(meter, snapshot))
		gpu_meter_lose(meter, snapshot->time_ns, 1,
			       "a GPU counter went backwards, as when power collapse wipes it, so "
			       "one sample is left out");
	if (meter->gap)
		gpu_meter_send(meter, snapshot->time_ns);
	meter->gap = NULL;
	if (meter->kept == meter->count) {
		for (size_t i = meter->steady_count; i < meter->count; i++)
			meter->turn_amount += (double)(snapshot->values[i] - meter->values[i]);
		meter->turn_ns += time_clamp(snapshot->device_ns - meter->device_ns);
		meter->unsent = meter->ever_counted = true;
	}
	meter->time_ns = snapshot->time_ns;
	meter->device_ns = snapshot->device_ns;
	memcpy(meter->values, snapshot->values, meter->count * sizeof(*meter->values));
	if (meter->kept < meter->count)
		send_readings(meter, meter->kept, READING_BASELINE);
	else if (meter->sends_all)
		gpu_meter_send(meter, meter->time_ns);
	meter->kept = meter->count;
}
