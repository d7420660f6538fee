#include "pipeline/unknown_file.h"

#define ANYWHERE SIZE_MAX

struct signature {
	size_t offset;
	const char *bytes;
	const char *advice;
};

static const struct signature archives[] = {
	{ 0, "PK\x03\x04", "this is a zip archive: unpack it with unzip" },
	{ 257, "ustar", "this is a tar archive: unpack it with tar -xf" },
	{ 0, "\xfd\x37zXZ", "the file is compressed with xz: unpack it with xz -dk" },
	{ 4, "1AY&SY", "the file is compressed with bzip2: unpack it with bzip2 -dk" },
	{ 0, "\x04\x22\x4d\x18", "the file is compressed with lz4: unpack it with lz4 -d" },
	{ 0, "\x02\x21\x4c\x18", "the file is compressed with lz4: unpack it with lz4 -d" },
	{ 0, "\x89LZO", "the file is compressed with lzop: unpack it with lzop -d" },
	{ 0, "7z\xbc\xaf\x27\x1c", "this is a 7z archive: unpack it with 7z x" },
	{ 0, "Rar!\x1a\x07", "this is a RAR archive: unpack it with unrar x" },
};

#define CTF_ADVICE "this is part of a CTF trace, as LTTng writes: babeltrace2 reads those"
#define LOGCAT_ADVICE "this seems to be Android's logcat: record a trace with perfetto or atrace"

static const struct signature others[] = {
	{ 0, "\177ELF",
	  "this is an ELF program or library: to measure a program, use record -- APP" },
	{ 0, "#!/", "this is a script: to measure a program, use record -- APP" },
	{ 0, "\x89PNG", "this is a PNG image" },
	{ 0, "\xff\xd8\xff", "this is a JPEG image" },
	{ 0, "%PDF-", "this is a PDF document" },
	{ 4, "ftyp", "this is an MP4 video" },
	{ 0, "\x1a\x45\xdf\xa3", "this is a Matroska video" },
	{ 0, "SQLite format 3", "this is an SQLite database" },
	{ 0, "\xd4\xc3\xb2\xa1", "this is a capture of network packets" },
	{ 0, "\xc1\x1f\xfc\xc1", CTF_ADVICE },
	{ 0, "\x57\x1d\xd1\x75", CTF_ADVICE },
	{ 0, "/* CTF 1", CTF_ADVICE },
	{ 0, "SLOW", "this seems to be a method trace of Android's runtime" },
	{ 0, "*version\n", "this seems to be a method trace of Android's runtime" },
	{ 0, "version https://git-lfs",
	  "this is only Git LFS's pointer to a file: run git lfs pull" },
	{ 0, "<?xml", "this is XML: if it describes counters, give it to --describe" },
	{ ANYWHERE, "--------- beginning of ", LOGCAT_ADVICE },
};

static const char *look_up(struct text head, const struct signature *signatures, size_t count)
{
	for (const struct signature *each = signatures; each < signatures + count; each++)
		if (each->offset == ANYWHERE
			    ? text_find(head, each->bytes) != NULL
			    : text_starts(text_after(head, each->offset), each->bytes))
			return each->advice;
	return NULL;
}

const char *archive_advice(struct text head)
{
	return look_up(head, archives, ARRAY_SIZE(archives));
}

/* In the pattern, '0' stands for a run of digits, and a blank for a run of blanks. */
static bool take_pattern(struct text *rest, const char *pattern)
{
	for (uint64_t number; *pattern; pattern++) {
		if (*pattern == '0' ? !text_take_u64(rest, 10, &number)
				    : !text_take(rest, (char[]){ *pattern, '\0' }))
			return false;
		while (*pattern == ' ' && text_take(rest, " "))
			continue;
	}
	return true;
}

static bool holds_pattern(struct text line, const char *pattern)
{
	for (; line.size; line = text_after(line, 1))
		if (take_pattern(&(struct text){ line.data, line.size }, pattern))
			return true;
	return false;
}

static const char *advice_by_lines(struct text head)
{
	for (struct text line; text_take_line(&head, &line);) {
		if (holds_pattern(line, "0-0 0:0:0.0 0 0 "))
			return LOGCAT_ADVICE;
		if (holds_pattern(line, " 0 [0] 0.0: ") || holds_pattern(line, " 0 0.0: 0 ") ||
		    holds_pattern(line, " 0/0 [0] 0.0: "))
			return "this seems to be the text of perf script: give its perf.data "
			       "instead";
		if (text_starts(line, "# Overhead "))
			return "this seems to be the text of perf report: give its perf.data "
			       "instead";
	}
	return NULL;
}

const char *unknown_file_advice(struct text head)
{
	const char *advice = look_up(head, others, ARRAY_SIZE(others));
	struct text start = text_trim(head);

	if (advice || text_until_nul(head).size < head.size)
		return advice;
	if (text_is_html(head))
		return "this is an HTML page with no kernel trace in it";
	if ((text_take(&start, "[") && text_starts(text_trim(start), "{")) ||
	    (text_take(&start, "{") && text_starts(text_trim(start), "\"")))
		return "this is JSON, but no trace";
	return advice_by_lines(head);
}
