#include "source/stacks/listing.h"
#include "base/bytes.h"
#include "source/stacks/encoding.h"

static bool take_listed(struct listing *listing, struct cursor *layout, const struct outlet *outlet)
{
	static const enum weight_unit units[] = { [LISTED_NO_UNIT] = WEIGHT_SAMPLES,
						  [LISTED_NS] = WEIGHT_NS,
						  [LISTED_EVENTS] = WEIGHT_EVENTS };
	const char *name = outlet_intern(outlet, cursor_string(layout));
	uint64_t count = cursor_u64(layout);
	uint8_t flags = cursor_u8(layout), unit = cursor_u8(layout);

	if (layout->overrun || unit >= ARRAY_SIZE(units) ||
	    arrlen(listing->entries) == STACKS_MAX_LISTED)
		return false;
	arrput(listing->entries, ((struct listed){ { name, units[unit], flags & LISTED_MAIN,
						     flags & LISTED_FOLLOWS_TIME },
						   count,
						   flags & LISTED_USED }));
	return true;
}

bool listing_read(struct listing *listing, const struct stream *stream, const struct outlet *outlet)
{
	struct cursor layout = { stream->layout };

	*listing = (struct listing){ strcmp(stream->encoding, STACKS_ENCODING_2) == 0 };
	listing->period_ns = cursor_u64(&layout);
	listing->has_switches = cursor_u8(&layout);
	if (!listing->imported) {
		const char *name = outlet_intern(outlet, text_of("cpu-clock"));

		arrput(listing->entries, ((struct listed){ { name, WEIGHT_NS, true, true } }));
		return !layout.overrun && listing->period_ns && listing->period_ns <= NS_PER_S;
	}
	while (layout.rest.size)
		if (!take_listed(listing, &layout, outlet))
			return false;
	return !layout.overrun;
}
