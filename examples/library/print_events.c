/* print_events FILE [DESCRIPTION...]: every event of any file, with all its fields. */
#include <inttypes.h>
#include <stdio.h>

#include <socscope/socscope.h>

/* Text from a file may hold anything, a terminal's escape sequences too. */
static void print_text(const char *text)
{
	for (; *text; text++)
		putchar(*text >= ' ' && *text <= '~' ? *text : '?');
}

static void print_field(const struct socscope_field *field)
{
	const struct socscope_field *element;
	size_t size;
	const char *bytes = socscope_field_text(field, &size);

	print_text(socscope_field_name(field));
	if (*socscope_field_name(field))
		putchar('=');
	switch (socscope_field_type(field)) {
	case SOCSCOPE_FIELD_SIGNED:
		printf("%" PRId64, socscope_field_integer(field));
		break;
	case SOCSCOPE_FIELD_UNSIGNED:
		printf("%" PRIu64, (uint64_t)socscope_field_integer(field));
		break;
	case SOCSCOPE_FIELD_REAL:
		printf("%g", socscope_field_real(field));
		break;
	case SOCSCOPE_FIELD_TEXT:
		print_text(bytes);
		break;
	case SOCSCOPE_FIELD_BYTES:
		for (size_t i = 0; i < size; i++)
			printf("%02x", (unsigned char)bytes[i]);
		break;
	case SOCSCOPE_FIELD_LIST:
		putchar('[');
		for (size_t i = 0; (element = socscope_field_at(field, i)); i++) {
			fputs(i ? " " : "", stdout);
			print_field(element);
		}
		putchar(']');
		break;
	default:
		putchar('-');
	}
}

static int print_events(struct socscope_context *context, const char *path)
{
	struct socscope_reader *reader = socscope_reader_open_files(context, &path, 1, ~0U);
	const struct socscope_event *event;
	int result = -1;

	while (reader && (result = socscope_reader_next(reader, &event)) > 0) {
		if (socscope_event_time_ns(event) != SOCSCOPE_UNKNOWN)
			printf("%.9f ", socscope_event_time_ns(event) / 1e9);
		print_text(socscope_event_name(event));
		putchar(' ');
		print_field(socscope_event_fields(event));
		putchar('\n');
	}
	socscope_reader_close(reader);
	return result;
}

int main(int argc, char **argv)
{
	struct socscope_context *context = socscope_context_new(NULL);
	int result = 0;

	for (int i = 2; i < argc && result == 0; i++)
		result = socscope_context_describe(context, argv[i]);
	if (result == 0)
		result = print_events(context, argc > 1 ? argv[1] : "-");
	if (result < 0)
		fprintf(stderr, "%s\n", socscope_context_error(context));
	socscope_context_free(context);
	return result < 0;
}
