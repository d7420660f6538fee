#include "cli/suffixes.h"
#include "base/text.h"

static const struct {
	const char *format;
	const char *suffixes;
} formats[] = {
	{ "text", "txt text" },
	{ "json", "json" },
	{ "jsonl", "jsonl ndjson" },
	{ "csv", "csv" },
	{ "html", "html htm" },
	{ "prometheus", "prom prometheus" },
	{ "perfetto", "pftrace perfetto perfetto-trace perfetto_trace" },
	{ "mcap", "mcap" },
	{ "folded", "folded collapsed" },
	{ "pprof", "pprof pprof.gz pb.gz" },
	{ "c", "c h" },
	{ "tar", "tar" },
	{ "compressed data", "gz tgz bz2 xz zst zip" },
	{ "pictures", "png svg jpg jpeg pdf" },
	{ "spreadsheets", "xls xlsx ods tsv" },
	{ "databases", "db sqlite parquet" },
	{ "XML", "xml" },
	{ "YAML", "yaml yml" },
};

static bool has_suffix(const char *path, struct text suffix)
{
	size_t size = strlen(path);

	return size > suffix.size && path[size - suffix.size - 1] == '.' &&
	       text_is_any_case(suffix, path + size - suffix.size);
}

const char *format_of_name(const char *path)
{
	struct text suffix;

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		for (struct text rest = text_of(formats[i].suffixes);
		     text_take_word(&rest, &suffix);)
			if (has_suffix(path, suffix))
				return formats[i].format;
	return NULL;
}
