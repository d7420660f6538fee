#include <zlib.h>

#include "capture/mcap.h"

#ifdef __aarch64__
#include <arm_acle.h>
#include <sys/auxv.h>

/* Ten times as fast as zlib, which uses these instructions only if it was built to need them. */
__attribute__((target("+crc"))) static uint32_t sum_words(uint32_t crc, const char *data,
							  size_t count)
{
	crc = ~crc;
#pragma GCC unroll 8
	for (size_t i = 0; i < count; i++)
		crc = __crc32d(crc, load_u64(data + i * sizeof(uint64_t)));
	return ~crc;
}
#endif

uint32_t mcap_crc(uint32_t crc, struct text data)
{
#ifdef __aarch64__
	if (getauxval(AT_HWCAP) & HWCAP_CRC32) {
		crc = sum_words(crc, data.data, data.size / sizeof(uint64_t));
		data = text_after(data, data.size - data.size % sizeof(uint64_t));
	}
#endif
	return data.size ? crc32_z(crc, (const Bytef *)data.data, data.size) : crc;
}
