/* Lines of styled text, bars and sparklines, cut off at a width. Set the first three members. */
#pragma once

#include "base/buffer.h"

enum ink { INK_PLAIN, INK_BOLD, INK_DIM, INK_HEADING, INK_CALM, INK_WARM, INK_HOT, INK_ACCENT };

struct screen {
	int width;
	bool ascii;
	bool colour;

	struct buffer text; /* each line ends in a newline, and leaves no style set */
	int lines;
	int column;
	int blanks; /* counted in `column`, but not yet written */
};

/* Text from anywhere. Screens are read by people, so what is cut off is simply lost. */
void screen_put(struct screen *screen, enum ink ink, const char *text);
void screen_printf(struct screen *screen, enum ink ink, const char *format, ...) PRINTF_LIKE(3);
/* Exactly `width` columns, and a blank. As for printf, a negative width aligns left. */
void screen_cell(struct screen *screen, enum ink ink, int width, const char *text);
void screen_skip(struct screen *screen, int columns);
void screen_end_line(struct screen *screen);
/* Wraps the text between `indent` and the width, and ends the line. */
void screen_paragraph(struct screen *screen, enum ink ink, int indent, const char *text);

/* Shares run from 0 to 1; NAN is unknown. A bar takes `width` columns and a blank. */
void screen_bar(struct screen *screen, enum ink ink, int width, double share);
/* One column of a sparkline. */
void screen_spark(struct screen *screen, enum ink ink, double share);
