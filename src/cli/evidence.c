#include <sys/stat.h>

#include "cli/evidence.h"
#include "pipeline/sources.h"

/* Its lines start with seconds to nine places and a name; perf's go on with a count. */
static bool is_our_dump(struct text head)
{
	struct text time, name, seconds;

	if (text_starts(head, "{\"source\":"))
		return true;
	return text_take_word(&head, &time) && text_take_word(&head, &name) &&
	       is_digit(*time.data) && text_take_until(&time, '.', &seconds) && time.size == 9 &&
	       !is_digit(*name.data) && *name.data != '<';
}

static enum evidence evidence_in(struct input *input)
{
	struct error ignored;
	const struct source *source = source_for_input(input, &ignored);
	struct text head = input_peek(input, 256);

	if (source && source->magic && text_starts(head, source->magic))
		return EVIDENCE_CERTAIN;
	if (source && source->is_result && source->is_result(head))
		return EVIDENCE_NONE;
	return source && !is_our_dump(head) ? EVIDENCE_LIKELY : EVIDENCE_NONE;
}

enum evidence evidence_at(const char *path)
{
	enum evidence evidence = EVIDENCE_NONE;
	struct input *input = NULL;
	struct error ignored;
	struct stat status;

	if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size)
		input = input_open(path, &ignored);
	if (input)
		evidence = evidence_in(input);
	input_close(input);
	return evidence;
}
