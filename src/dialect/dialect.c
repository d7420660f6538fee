/* Walks directories, and tells the languages apart. */
#include <dirent.h>
#include <sys/stat.h>

#include "dialect/adreno.h"
#include "dialect/board.h"
#include "dialect/dialect.h"
#include "dialect/event_provider.h"
#include "dialect/gator.h"
#include "dialect/mali.h"
#include "dialect/perf_tree.h"
#include "dialect/register_xml.h"
#include "dialect/ttrace_tokens.h"

#define LANGUAGES                                                                                  \
	"EventProvider JSON, a Timed Trace header, gator XML, perf pmu-events JSON, Adreno "       \
	"perfcntrs JSON, libGPUCounters XML or a board file"

#define XML_CONTENTS                                                                               \
	"<category <counter_set <spe <pmu <database <CounterInfo <HardwareLayout <ProductInfo"

enum { MAX_FOLDER_DEPTH = 16 };

struct walk {
	struct catalog *catalog;
	struct diagnostics *diagnostics;
	const char *named_path;
	size_t recognised;
};

static bool load_json(struct description *file)
{
	json_t *json = file->json, *first = json_array_get(json, 0);

	if (json_object_get(json, "socscope_board"))
		board_load(file);
	else if (json_object_get(json, "EventTypes") || json_object_get(json, "EventProviderName"))
		event_provider_load(file);
	else if (json_object_get(json, "chip") || json_object_get(json, "groups"))
		adreno_load(file);
	else if (json_is_array(json) && (!first || json_is_object(first)))
		perf_events_load(file);
	else /* perf's metricgroups.json holds only descriptions */
		return text_ends(text_of(file->path), "metricgroups.json");
	return true;
}

static bool load_xml(struct description *file, const struct element *top)
{
	const struct element *first = top->children;

	if (!first)
		return false;
	if (element_is(first, "pmus"))
		gator_pmus_load(file, first);
	else if (element_is(first, "database"))
		register_xml_check(file, top);
	else if (element_is(first, "events"))
		gator_events_load(file, first);
	else if (word_index("category counter_set spe", first->name) >= 0)
		gator_events_load(file, top);
	else if (element_is(first, "CounterInfoList"))
		mali_counters_load(file, first);
	else if (element_is(first, "HardwareLayout"))
		mali_layout_load(file, first);
	else if (element_is(first, "ProductInfoList"))
		mali_products_load(file, first);
	else
		return false;
	return true;
}

static bool has_any(struct text text, const char *needles)
{
	char needle[16];

	for (struct text rest = text_of(needles), word; text_take_word(&rest, &word);)
		if (text_find(text, text_copy(word, needle, sizeof(needle))))
			return true;
	return false;
}

/* gator's build puts these around its fragments, so each only opens or closes the document. */
static bool is_header_or_footer(struct text text)
{
	return !has_any(text, XML_CONTENTS) &&
	       has_any(text, "<events>") != has_any(text, "</events>");
}

/* A source tree also holds XML of other kinds, which need not be well formed for us. */
static bool is_foreign_xml(struct text text)
{
	return text_starts(text_trim(text), "<?xml") && !has_any(text, XML_CONTENTS " <events");
}

/* Whether it starts as JSON or XML does. */
static bool is_markup(struct text text)
{
	text = text_trim(text);
	return text_starts(text, "{") || text_starts(text, "[") || text_starts(text, "<");
}

static void report_unknown(struct description *file)
{
	struct text rest = file->text, body = text_trim(rest), text;
	unsigned first = description_line(file, body.data);

	if (!body.size) {
		error_at(file, 1, "the file is empty");
		return;
	}
	for (unsigned line = 1; !is_markup(body) && text_take_line(&rest, &text); line++) {
		uint64_t number;
		bool numbered;

		text = text_trim(text);
		numbered = text_take_u64(&text, 10, &number);
		if (!is_markup(text))
			continue;
		error_at(file, first,
			 "other text comes before the description, "
			 "which seems to start on line %u%s: remove it, or download the raw file",
			 line, numbered ? " behind a line number" : "");
		return;
	}
	error_at(file, first, "unknown kind of description; expected " LANGUAGES);
}

/* Says whether the text is in one of the languages, even if it has errors. */
static bool load_text(struct description *file)
{
	struct text body = text_trim(file->text);
	const struct element *top;
	bool known = true;

	if (description_is_wrapped(file))
		return true;
	if (text_starts(body, "{") || text_starts(body, "[")) {
		known = !json_file_parse(file) || load_json(file);
		json_file_close(file);
	} else if (text_starts(body, "<")) {
		top = xml_file_parse(file, catalog_arena(file->catalog));
		known = !top || load_xml(file, top);
	} else if (ttrace_tokens_recognise(body)) {
		ttrace_tokens_load(file);
	} else if (text_ends(text_of(file->path), "mapfile.csv")) {
		perf_mapfile_load(file);
	} else {
		known = false;
	}
	if (known && file->named_path)
		catalog_add_file(file->catalog, file->path);
	return known;
}

static bool has_extension(const char *path, const char *extensions)
{
	const char *dot = strrchr(path, '.');

	return dot && word_index(extensions, dot + 1) >= 0;
}

static int load_file(struct walk *walk, const char *path, bool named, struct error *error)
{
	struct description file = { walk->catalog, walk->diagnostics,
				    arena_string(catalog_arena(walk->catalog),
						 description_name(path)),
				    .named_path = walk->named_path };
	struct buffer contents = { 0 };
	int result = description_read(path, &contents, &file.text, error);

	if (result == 0) {
		if (text_starts(text_trim(file.text), "<") && is_header_or_footer(file.text))
			walk->recognised += named;
		else if ((named || !is_foreign_xml(file.text)) && load_text(&file))
			walk->recognised++;
		else if (named || (has_extension(path, "json xml") && !is_markup(file.text)))
			report_unknown(&file);
		else if (has_extension(path, "json xml"))
			warning_at(&file, 1, "skipped: not a description");
	}
	buffer_free(&contents);
	return result;
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

static int load_folder(struct walk *walk, const char *folder, unsigned depth, struct error *error);

/* Links to directories are not followed, so a walk always ends. */
static int load_entry(struct walk *walk, const char *path, unsigned depth, struct error *error)
{
	struct stat status;

	if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
		return load_folder(walk, path, depth + 1, error);
	if (has_extension(path, "json xml h csv") && stat(path, &status) == 0 &&
	    S_ISREG(status.st_mode))
		return load_file(walk, path, false, error);
	return 0;
}

static int load_folder(struct walk *walk, const char *folder, unsigned depth, struct error *error)
{
	struct dirent **entries;
	int count, result = 0;

	if (depth > MAX_FOLDER_DEPTH)
		return error_set(error, "%s: deeper than the limit of %d directories", folder,
				 MAX_FOLDER_DEPTH);
	count = scandir(folder, &entries, is_visible, alphasort);
	if (count < 0)
		return error_errno(error, "%s", folder);
	for (int i = 0; i < count; i++) {
		char *path = xasprintf("%s%s%s", folder, text_ends(text_of(folder), "/") ? "" : "/",
				       entries[i]->d_name);

		if (!result)
			result = load_entry(walk, path, depth, error);
		free(path);
		free(entries[i]);
	}
	free(entries);
	return result;
}

int dialect_check(struct catalog *catalog, const char *path, struct diagnostics *diagnostics,
		  struct error *error)
{
	struct walk walk = { catalog, diagnostics,
			     arena_string(catalog_arena(catalog), description_name(path)) };
	size_t errors = diagnostics->counts[SEVERITY_ERROR];
	struct stat status;

	if (strcmp(path, "-") == 0 || stat(path, &status) < 0 || !S_ISDIR(status.st_mode))
		return load_file(&walk, path, true, error);
	if (load_folder(&walk, path, 0, error) < 0)
		return -1;
	if (!walk.recognised && errors == diagnostics->counts[SEVERITY_ERROR])
		return error_set(error, "%s: no .json, .xml or .h file in it is a description",
				 path);
	return 0;
}

int dialect_load(struct catalog *catalog, const char *path, struct error *error)
{
	struct diagnostics diagnostics = { .forgiving = true };
	int result = dialect_check(catalog, path, &diagnostics, error);

	if (diagnostics_finish(&diagnostics, error) < 0 || result < 0)
		return -1;
	return dialect_load_improvements(catalog, error);
}
