#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/util.h"

__attribute__((weak)) void out_of_memory(void)
{
	abort();
}

static void *checked(void *memory)
{
	if (!memory)
		out_of_memory();
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size ? size : 1));
}

void *xrealloc(void *memory, size_t size)
{
	return checked(realloc(memory, size ? size : 1));
}

char *xstrdup(const char *string)
{
	return checked(strdup(string));
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;
	char *string;
	int length;

	va_start(arguments, format);
	length = vasprintf(&string, format, arguments);
	va_end(arguments);
	return checked(length < 0 ? NULL : string);
}

static uint64_t scramble(uint64_t value)
{
	value *= UINT64_C(0x9e3779b97f4a7c15);
	value = (value ^ value >> 32) * UINT64_C(0xd6e8feb86659fd93);
	return value ^ value >> 32;
}

/*
 * Keys come from inputs. stb_ds's own functions ignore the upper half of a word whose bit 31 is
 * set, and give equal hashes to whole families of strings, which makes a map as slow as a list.
 */
size_t stbds_hash_bytes(void *p, size_t len, size_t seed)
{
	const unsigned char *at = p;
	uint64_t hash = seed, word;

	for (; len >= sizeof(word); len -= sizeof(word), at += sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		hash = scramble(hash ^ word);
	}
	if (!len)
		return hash;
	for (word = 0; len; len--)
		word = word << 8 | *at++;
	return scramble(hash ^ word);
}

size_t stbds_hash_string(char *str, size_t seed)
{
	return stbds_hash_bytes(str, strlen(str), seed);
}

void *array_grow_with_zeros(void *array, size_t element_size, size_t length)
{
	size_t old_length = arrlenu(array);
	char *grown = stbds_arrgrowf(array, element_size, 0, length);

	memset(grown + old_length * element_size, 0, (length - old_length) * element_size);
	stbds_header(grown)->length = length;
	return grown;
}
