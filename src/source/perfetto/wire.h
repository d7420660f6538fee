/*
 * Reads the fields of a Protocol Buffers message in place. The libraries for C either unpack whole
 * messages into the heap, from generated code, or take a call for every byte.
 */
#pragma once

#include "base/varint.h"

struct wire_field {
	uint32_t number; /* 0 if it is absent */
	enum wire_type type;
	uint64_t value;	   /* 0 if it is sized */
	struct text bytes; /* empty unless it is */
};

/* Returns false at the end of the message, or with `overrun` set where it is damaged. */
static inline __attribute__((always_inline)) bool wire_next(struct cursor *message,
							    struct wire_field *field)
{
	uint64_t tag;

	if (!message->rest.size)
		return false;
	tag = cursor_varint(message);
	*field = (struct wire_field){ tag >> 3, tag & 7 };
	if (field->type == WIRE_VARINT)
		field->value = cursor_varint(message);
	else if (field->type == WIRE_SIZED)
		field->bytes = cursor_delimited(message);
	else if (field->type == WIRE_FIXED64)
		field->value = cursor_u64(message);
	else if (field->type == WIRE_FIXED32)
		field->value = cursor_u32(message);
	else
		message->overrun = true;
	message->overrun |= !field->number || tag > UINT32_MAX;
	return !message->overrun;
}

/* Moves past the next field with that number. */
static inline bool wire_find(struct cursor *message, uint32_t number, struct wire_field *field)
{
	while (wire_next(message, field))
		if (field->number == number)
			return true;
	return false;
}

/* Runs the statement for each `field` of the message that has that number. */
#define wire_each(field, message, wanted)                                                          \
	for (struct cursor rest_of_##field = { message }; rest_of_##field.rest.size;               \
	     rest_of_##field.rest.size = 0)                                                        \
		for (struct wire_field field; wire_find(&rest_of_##field, wanted, &(field));)

/* Puts each field whose number is below `count` at that index. Returns false if it is damaged. */
static inline bool wire_index(struct text message, struct wire_field *fields, size_t count)
{
	struct cursor cursor = { message };

	memset(fields, 0, count * sizeof(*fields));
	for (struct wire_field field; wire_next(&cursor, &field);)
		if (field.number < count)
			fields[field.number] = field;
	return !cursor.overrun;
}

#define wire_read(message, fields) wire_index(message, fields, ARRAY_SIZE(fields))

/* The last field with that number, which may be absent. */
static inline struct wire_field wire_get(struct text message, uint32_t number)
{
	struct wire_field last = { 0 };

	wire_each(field, message, number)
		last = field;
	return last;
}

/* Appends a repeated number to an stb_ds array, whether it is packed or not. */
static inline void wire_numbers(struct text message, uint32_t number, uint64_t **numbers)
{
	wire_each(field, message, number) {
		if (field.type != WIRE_SIZED)
			arrput(*numbers, field.value);
		for (struct cursor packed = { field.bytes }; packed.rest.size;)
			arrput(*numbers, cursor_varint(&packed));
	}
}

/* A number of any of the types int64, float and double. */
static inline double wire_real(struct wire_field field)
{
	uint32_t bits = field.value;
	float single;

	memcpy(&single, &bits, sizeof(single));
	if (field.type == WIRE_FIXED32)
		return single;
	return field.type == WIRE_FIXED64 ? real_of_bits(field.value)
					  : (double)(int64_t)field.value;
}
