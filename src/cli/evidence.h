/* Whether a file holds measurements, which may not come again. */
#pragma once

enum evidence {
	EVIDENCE_NONE,
	EVIDENCE_LIKELY, /* a source would read it, but results that quote a log can pass for one */
	EVIDENCE_CERTAIN, /* it starts with the magic of a capture or a binary trace */
};

/* Reads only a plain file. */
enum evidence evidence_at(const char *path);
