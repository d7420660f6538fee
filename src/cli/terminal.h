/*
 * A full-screen terminal, driven by the sequences of a VT100 since bare boards have no terminfo. It
 * is put back as it was on closing, on suspension, and on any fatal signal that can be caught.
 */
#pragma once

#include "base/error.h"
#include "output/encode/writer.h"

struct event_base;
struct terminal;

/* Besides characters. */
enum key {
	KEY_ESCAPE = 27,
	KEY_UP = 256,
	KEY_DOWN,
	KEY_PAGE_UP,
	KEY_PAGE_DOWN,
	KEY_REDRAW, /* the size has changed, or the picture was lost */
	KEY_QUIT,   /* a signal asks for the end, or the terminal is gone */
};

struct terminal_size {
	int columns;
	int lines;
};

/* Whether `fd` is a terminal that can move its cursor. */
bool terminal_is_capable(int fd);
bool terminal_has_blocks(void);

/* Draws through `writer`. Keys come from the controlling terminal, so standard input stays free. */
struct terminal *terminal_open(struct writer *writer, struct event_base *loop,
			       void (*on_key)(void *user, int key), void *user,
			       struct error *error);
void terminal_close(struct terminal *terminal);
/* Puts back the terminal that is open, if any, for a program that is about to die. */
void terminal_abandon(void);
struct terminal_size terminal_size(const struct terminal *terminal);
/* Sends the lines that differ from the last picture's, which matters on a serial line. */
void terminal_show(struct terminal *terminal, struct text picture);
