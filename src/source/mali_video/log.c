#include "source/mali_video/log.h"
#include "base/buffer.h"
#include "timeline/clock.h"

enum { MAX_SEVERITY = 5 };

static size_t padded(size_t size)
{
	return (size + 3) & ~(size_t)3;
}

static bool starts_with_header(struct text text)
{
	uint32_t magic;

	if (text.size < LOG_HEADER_SIZE)
		return false;
	magic = load_u32(text.data);
	return (magic == DRIVER_MV500 || magic == DRIVER_MVX) &&
	       load_u16(text.data + 4) <= LOG_MAX_BODY && (uint8_t)text.data[6] <= LOG_FIRMWARE &&
	       (uint8_t)text.data[7] <= MAX_SEVERITY && load_u64(text.data + 16) < NS_PER_S;
}

enum log_scan log_scan(struct text *rest, struct log_record *record)
{
	const char *header = rest->data;
	size_t size;

	if (rest->size < LOG_HEADER_SIZE)
		return SCAN_UNFINISHED;
	if (!starts_with_header(*rest)) {
		/* The ring keeps its alignment, but a file that lost bytes on its way may not. */
		do
			*rest = text_after(*rest, 1);
		while (rest->size >= LOG_HEADER_SIZE && !starts_with_header(*rest));
		return SCAN_DAMAGE;
	}
	size = LOG_HEADER_SIZE + load_u16(header + 4);
	for (size_t inside = 4; inside < size; inside += 4) {
		if (starts_with_header(text_after(*rest, inside))) {
			*rest = text_after(*rest, inside);
			return SCAN_DAMAGE;
		}
	}
	if (rest->size < padded(size))
		return SCAN_UNFINISHED;
	*record = (struct log_record){
		.driver = load_u32(header),
		.type = header[6],
		.severity = header[7],
		.wall_ns = time_clamp(ticks_to_ns(load_u64(header + 8), 1) + load_u64(header + 16)),
		.body = text_between(header + LOG_HEADER_SIZE, header + size),
		.bytes = text_head(*rest, size),
	};
	*rest = text_after(*rest, padded(size));
	return SCAN_RECORD;
}

void log_packet_begin(struct buffer *packet, int64_t wall_ns)
{
	packet->size = 0;
	buffer_put_u64(packet, wall_ns);
}

void log_packet_add(struct buffer *packet, const struct log_record *record)
{
	/* The ring's own padding is stale kernel memory. */
	buffer_put_text(packet, record->bytes);
	buffer_fill(packet, 0, padded(record->bytes.size) - record->bytes.size);
}
