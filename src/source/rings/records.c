#include "source/rings/records.h"

static double load_real(const char *at, size_t size)
{
	union {
		uint32_t bits;
		float value;
	} single = { load_u32(at) };
	union {
		uint64_t bits;
		double value;
	} wide = { load_unsigned(at, size) };

	return size == sizeof(float) ? single.value : wide.value;
}

static struct field read_field(const struct provider_field *described, const char *payload)
{
	struct field field = { text_of(described->name) };
	const char *at = payload + described->offset;

	if (described->is_real) {
		field.type = FIELD_REAL;
		field.real = load_real(at, described->size);
	} else if (described->is_signed) {
		field.type = FIELD_SIGNED;
		field.signed_number = load_signed(at, described->size);
	} else {
		field.type = described->is_hex ? FIELD_HEX : FIELD_UNSIGNED;
		field.number = load_unsigned(at, described->size);
	}
	return field;
}

static struct owner owner_in(const struct field *fields)
{
	struct owner owner = NO_OWNER;

	array_each(field, fields) {
		if (text_is(field->name, "pid"))
			owner.pid = (uint32_t)field->number;
		else if (text_is(field->name, "tid"))
			owner.tid = (uint32_t)field->number;
	}
	return owner;
}

void records_emit(struct records *records, const struct provider_event *described,
		  const struct message *message, int64_t time_ns, const struct owner *owner)
{
	struct event event = { EVENT_RECORD, time_ns };

	arrsetlen(records->fields, described ? described->field_count : 2);
	for (size_t i = 0; described && i < described->field_count; i++)
		records->fields[i] = read_field(&described->fields[i], message->payload.data);
	if (!described) {
		records->fields[0] = field_unsigned("type", message->type);
		records->fields[1] =
			(struct field){ text_of("raw"), FIELD_BYTES, .bytes = message->payload };
	}
	event.owner = owner ? *owner : owner_in(records->fields);
	event.record = (struct record){ described ? described->name : NULL, message->ticks, -1,
					records->fields, arrlenu(records->fields) };
	outlet_emit(records->outlet, &event);
}

void records_free(struct records *records)
{
	provider_free(records->provider);
	arrfree(records->fields);
}
