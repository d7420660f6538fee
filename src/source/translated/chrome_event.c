#include "source/translated/chrome_event.h"
#include "timeline/system_event.h"

uint64_t chrome_id_with(uint64_t id, struct text part)
{
	const uint64_t fnv_prime = UINT64_C(0x100000001b3);

	for (size_t i = 0; i < part.size; i++)
		id = (id ^ (uint8_t)part.data[i]) * fnv_prime;
	return (id + 1) * fnv_prime;
}

static void mark(struct translation *translation, const struct chrome_event *event,
		 enum marker_kind kind, bool asynchronous)
{
	translation_put(translation, event->time_ns, ENTRY_MARKER,
			NUMBERS(asynchronous ? event->process : event->thread, kind, event->name,
				asynchronous ? event->id : 0),
			NO_BYTES);
}

bool chrome_event_put(struct translation *translation, const struct chrome_event *event)
{
	switch (event->phase) {
	case 'X':
		translation_put_span(translation, event->thread, event->name, event->time_ns,
				     event->duration_ns);
		return true;
	case 'B':
	case 'b':
	case 'S':
		mark(translation, event, MARKER_BEGIN, event->phase != 'B');
		return true;
	case 'E':
	case 'e':
	case 'F':
		mark(translation, event, MARKER_END, event->phase != 'E');
		return true;
	case 'I':
	case 'i':
	case 'R':
	case 'n':
		mark(translation, event, MARKER_INSTANT,
		     event->phase == 'n' || event->beyond_thread);
		return true;
	default:
		return false;
	}
}

const char *chrome_phase_name(char phase)
{
	static const struct {
		const char *phases, *name;
	} names[] = {
		{ "X", "complete events" },
		{ "BE", "begins and ends" },
		{ "beSF", "asynchronous begins and ends" },
		{ "IiRn", "instants" },
		{ "C", "counter values" },
		{ "M", "metadata" },
		{ "Tp", "steps of asynchronous events" },
		{ "stf", "flow events" },
		{ "NOD", "objects and their snapshots" },
		{ "P", "samples of a script's profile" },
		{ "vV", "memory dumps" },
	};

	for (size_t i = 0; phase && i < ARRAY_SIZE(names); i++)
		if (strchr(names[i].phases, phase))
			return names[i].name;
	return "events of other phases";
}
