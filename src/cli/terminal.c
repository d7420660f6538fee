#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/root.h"
#include "cli/libevent.h"
#include "cli/terminal.h"

/*
 * Enters the alternate screen, hides the cursor and turns wrapping off. LEAVE also moves to the
 * last line, for terminals with no alternate screen.
 */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[m\033[?7h\033[999H\033[K\033[?25h\033[?1049l"
#define CLEAR "\033[H\033[2J"

enum { MAX_COLUMNS = 500, MAX_LINES = 500, CONTROL_L = 12 };

static const int handled_signals[] = { SIGWINCH, SIGTSTP, SIGCONT, SIGINT,  SIGTERM, SIGHUP,
				       SIGQUIT,	 SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU };
static const int fatal_signals[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS };

struct terminal {
	struct writer *writer;
	int keyboard;
	struct termios modes; /* as they were */
	struct buffer picture;
	void (*on_key)(void *user, int key);
	void *user;
	struct libevent_event **events;
	struct sigaction fatal_actions[ARRAY_SIZE(fatal_signals)];
};

/* For on_fatal_signal() and terminal_abandon(). */
static const struct terminal *volatile opened;

static const char *setting(const char *name)
{
	const char *value = getenv(name);

	return empty_if_null(value);
}

bool terminal_is_capable(int fd)
{
	return isatty(fd) && strcmp(setting("TERM"), "dumb") != 0;
}

/* Serial consoles call themselves vt100 or the like; the kernel's own font lacks most blocks. */
bool terminal_has_blocks(void)
{
	const char *type = setting("TERM"), *locale = setting("LC_ALL");

	locale = *locale ? locale : setting("LC_CTYPE");
	locale = *locale ? locale : setting("LANG");
	return (strcasestr(locale, "UTF-8") || strcasestr(locale, "UTF8")) &&
	       !(text_starts(text_of(type), "vt") && is_digit(type[2])) &&
	       strcmp(type, "linux") != 0;
}

static void set_modes(const struct terminal *terminal)
{
	struct termios modes = terminal->modes;

	modes.c_lflag &= ~(ICANON | ECHO);
	modes.c_cc[VMIN] = 1;
	modes.c_cc[VTIME] = 0;
	tcsetattr(terminal->keyboard, TCSANOW, &modes);
}

static void enter(struct terminal *terminal)
{
	set_modes(terminal);
	buffer_puts(&terminal->writer->buffer, ENTER);
}

/* Safe in a signal handler. */
static void leave(const struct terminal *terminal)
{
	write_all(terminal->writer->fd, text_of(LEAVE));
	tcsetattr(terminal->keyboard, TCSANOW, &terminal->modes);
}

static void restore_fatal_actions(const struct terminal *terminal)
{
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i], &terminal->fatal_actions[i], NULL);
}

static void on_fatal_signal(int number)
{
	leave(opened);
	restore_fatal_actions(opened);
	raise(number);
}

void terminal_abandon(void)
{
	if (opened)
		leave(opened);
}

static void redraw(struct terminal *terminal)
{
	terminal->picture.size = 0;
	terminal->on_key(terminal->user, KEY_REDRAW);
}

static void on_signal(evutil_socket_t number, short what, void *argument)
{
	struct terminal *terminal = argument;

	switch (number) {
	case SIGTSTP:
		leave(terminal);
		raise(SIGSTOP);
		enter(terminal);
		redraw(terminal);
		break;
	case SIGCONT: /* after SIGSTOP, a shell may have changed the terminal */
	case SIGWINCH:
		set_modes(terminal);
		redraw(terminal);
		break;
	default:
		terminal->on_key(terminal->user, KEY_QUIT);
		break;
	}
}

/* Returns 0 for a sequence that means nothing here. */
static int take_key(struct text *rest)
{
	int key = (uint8_t)rest->data[0];
	struct text sequence;
	size_t size = 0;

	*rest = text_after(*rest, 1);
	if (key != KEY_ESCAPE || !(text_take(rest, "[") || text_take(rest, "O")))
		return key;
	while (size < rest->size && rest->data[size] < '@')
		size++;
	sequence = text_head(*rest, size + 1);
	*rest = text_after(*rest, size + 1);
	if (text_is(sequence, "A") || text_is(sequence, "B"))
		return text_is(sequence, "A") ? KEY_UP : KEY_DOWN;
	if (text_is(sequence, "5~") || text_is(sequence, "6~"))
		return text_is(sequence, "5~") ? KEY_PAGE_UP : KEY_PAGE_DOWN;
	return 0;
}

static void on_keyboard(evutil_socket_t fd, short what, void *argument)
{
	struct terminal *terminal = argument;
	char typed[256];
	ssize_t size = read(fd, typed, sizeof(typed));

	if (size == 0 || (size < 0 && errno != EINTR && errno != EAGAIN)) {
		event_del(terminal->events[0]);
		terminal->on_key(terminal->user, KEY_QUIT);
	}
	for (struct text rest = { typed, MAX(size, 0) }; rest.size;) {
		int key = take_key(&rest);

		if (key == CONTROL_L)
			redraw(terminal);
		else if (key)
			terminal->on_key(terminal->user, key);
	}
}

struct terminal *terminal_open(struct writer *writer, struct event_base *loop,
			       void (*on_key)(void *user, int key), void *user, struct error *error)
{
	struct terminal *terminal = xcalloc(1, sizeof(*terminal));
	int keyboard = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	/* A shell that init started on the console has no controlling terminal. */
	if (keyboard < 0)
		keyboard = fcntl(writer->fd, F_DUPFD_CLOEXEC, 0);
	*terminal = (struct terminal){ writer, keyboard, .on_key = on_key, .user = user };
	if (tcgetattr(keyboard, &terminal->modes) < 0) {
		error_errno(error, "cannot use the terminal");
		close(keyboard);
		free(terminal);
		return NULL;
	}
	arrput(terminal->events,
	       event_new(loop, keyboard, EV_READ | EV_PERSIST, on_keyboard, terminal));
	for (size_t i = 0; i < ARRAY_SIZE(handled_signals); i++)
		arrput(terminal->events,
		       evsignal_new(loop, handled_signals[i], on_signal, terminal));
	array_each(watch, terminal->events)
		event_add(*watch, NULL);
	opened = terminal;
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i], &(struct sigaction){ .sa_handler = on_fatal_signal },
			  &terminal->fatal_actions[i]);
	enter(terminal);
	return terminal;
}

void terminal_close(struct terminal *terminal)
{
	if (!terminal)
		return;
	leave(terminal);
	restore_fatal_actions(terminal);
	opened = NULL;
	array_each(watch, terminal->events)
		event_free(*watch);
	arrfree(terminal->events);
	buffer_free(&terminal->picture);
	close(terminal->keyboard);
	free(terminal);
}

/* A serial line does not know its size. */
static int dimension(unsigned reported, const char *variable, int usual, int limit)
{
	uint64_t size = reported;

	if (!size && (!text_to_u64(text_of(setting(variable)), &size) || !size))
		return usual;
	return MIN(size, (uint64_t)limit);
}

struct terminal_size terminal_size(const struct terminal *terminal)
{
	struct winsize size = { 0 };

	ioctl(terminal->writer->fd, TIOCGWINSZ, &size);
	return (struct terminal_size){ dimension(size.ws_col, "COLUMNS", 80, MAX_COLUMNS),
				       dimension(size.ws_row, "LINES", 24, MAX_LINES) };
}

void terminal_show(struct terminal *terminal, struct text picture)
{
	struct text before = buffer_text(&terminal->picture), rest = picture, line, old;
	struct buffer *out = &terminal->writer->buffer;

	if (!before.size)
		buffer_puts(out, CLEAR);
	for (int number = 1; text_take_line(&rest, &line); number++)
		if (!text_take_line(&before, &old) || !text_same(old, line))
			buffer_printf(out, "\033[%dH%.*s\033[K", number, TEXT_ARGS(line));
	writer_flush(terminal->writer);
	terminal->picture.size = 0;
	buffer_put_text(&terminal->picture, picture);
}
