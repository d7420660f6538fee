/* libFuzzer's way in. FUZZ_TARGET names the target. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	target_run(target_named(getenv("FUZZ_TARGET")), (struct text){ (const char *)data, size },
		   false);
	return 0;
}
