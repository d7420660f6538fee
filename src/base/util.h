/* What every file needs: small macros, allocation, and stb_ds's arrays and maps. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/*
 * Every allocation is bounded by a stated limit, so a failure is not caused by the input and cannot
 * be handled. This aborts. It is a weak symbol: a program that has more to say defines its own.
 */
_Noreturn void out_of_memory(void);

/* These call out_of_memory() instead of returning NULL. */
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xrealloc(void *memory, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *string) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

#define STBDS_REALLOC(context, memory, size) xrealloc(memory, size)
#define STBDS_FREE(context, memory) free(memory)
#include <stb/stb_ds.h>
/* stb_ds's version dereferences the pointer, which is NULL when hmdel() gets an empty map. */
#undef STBDS_OFFSETOF
#define STBDS_OFFSETOF(map, member) offsetof(typeof(*(map)), member)
/* When stb_ds's version replaces an entry, it sometimes gives it the key of another. */
#undef shputs
#define shputs(map, entry)                                                                         \
	({                                                                                         \
		typeof(*(map)) entry_ = (entry);                                                   \
		(map) = stbds_hmput_key(map, sizeof(entry_), (void *)entry_.key,                   \
					sizeof(entry_.key), STBDS_HM_STRING);                      \
		entry_.key = (map)[stbds_temp((map)-1)].key;                                       \
		(map)[stbds_temp((map)-1)] = entry_;                                               \
	})

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))
/* For the rare part of what runs for every event, so that the usual part stays short. */
#define OUT_OF_LINE __attribute__((noinline))
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define container_of(pointer, type, member)                                                        \
	((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* Points `item` at each element of an stb_ds array in turn. The array must not grow meanwhile. */
#define array_each(item, array)                                                                    \
	for (typeof(*(array)) *(item) = (array); (item) && (item) < (array) + arrlen(array);       \
	     (item)++)

__attribute__((cold, returns_nonnull)) void *array_grow_with_zeros(void *array, size_t element_size,
								   size_t length);

/* The address of element `index` of an stb_ds array, which grows with zeros to have it. */
#define array_slot(array, index)                                                                   \
	({                                                                                         \
		size_t index_ = (index);                                                           \
		if (arrlenu(array) <= index_)                                                      \
			(array) = array_grow_with_zeros(array, sizeof(*(array)), index_ + 1);      \
		&(array)[index_];                                                                  \
	})

/* A new stb_ds array with the same elements. */
#define array_copy(array)                                                                          \
	({                                                                                         \
		typeof(array) copy_ = NULL;                                                        \
		array_each(element_, array)                                                        \
			arrput(copy_, *element_);                                                  \
		copy_;                                                                             \
	})

/* qsort() for an stb_ds array, which is NULL while empty. */
#define array_sort(array, compare)                                                                 \
	((array) ? qsort(array, arrlenu(array), sizeof((array)[0]), compare) : (void)0)

/* How many elements of an stb_ds array, which is sorted by `member`, have it at most `value`. */
#define array_count_up_to(array, member, value)                                                    \
	({                                                                                         \
		size_t low_ = 0, high_ = arrlenu(array);                                           \
		while (low_ < high_) {                                                             \
			size_t middle_ = low_ + (high_ - low_) / 2;                                \
			if ((array)[middle_].member <= (value))                                    \
				low_ = middle_ + 1;                                                \
			else                                                                       \
				high_ = middle_;                                                   \
		}                                                                                  \
		low_;                                                                              \
	})

/* -1, 0 or 1, for comparison functions. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)

static inline uint64_t add_saturating(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}
