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
	{ "c", "c h" },
	{ "tar", "tar" },
	{ "compressed data", "gz tgz bz2 xz zst zip" },
	{ "pictures", "png svg jpg jpeg pdf" },
	{ "spreadsheets", "xls xlsx ods tsv" },
	{ "databases", "db sqlite parquet" },
	{ "XML", "xml" },
	{ "YAML", "yaml yml" },
};

const char *format_of_name(const char *path)
{
	const char *dot = strrchr(path, '.');
	struct text suffix;

	for (size_t i = 0; dot && i < ARRAY_SIZE(formats); i++)
		for (struct text rest = text_of(formats[i].suffixes);
		     text_take_word(&rest, &suffix);)
			if (text_is_any_case(suffix, dot + 1))
				return formats[i].format;
	return NULL;
}
