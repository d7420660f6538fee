#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "source/mali_video/sessions.h"

enum { MAX_LIVE = 256, MAX_METERED = 1024 };

void sessions_free(struct sessions *sessions)
{
	arrfree(sessions->live);
}

static struct session *find(struct sessions *sessions, uint64_t address)
{
	array_each(session, sessions->live)
		if (session->address == address)
			return session;
	return NULL;
}

/* A session's samples end at its latest message, so that its rates leave out the time after. */
static void sample_session(struct sessions *sessions, struct session *session, bool final)
{
	if (!session->metered || !(final ? session->unreported : session->unsampled))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(session->meters); i++)
		meter_sample(sessions->meters, &session->meters[i], session->signs,
			     session->latest_ns, final);
	session->unsampled = false;
	session->unreported = !final;
}

static void drop(struct sessions *sessions, struct session *session)
{
	size_t index = session - sessions->live;

	sample_session(sessions, session, true);
	arrdel(sessions->live, index);
}

static void drop_quietest(struct sessions *sessions, int64_t time_ns)
{
	struct session *quietest = sessions->live;

	array_each(session, sessions->live)
		if (session->latest_ns < quietest->latest_ns)
			quietest = session;
	drop(sessions, quietest);
	outlet_loss(sessions->meters->outlet, time_ns, 1,
		    "quiet sessions past the limit of %d live ones were forgotten", MAX_LIVE);
}

static void doubt(struct session *session)
{
	for (enum port port = 0; port < PORT_COUNT; port++)
		session->buffers[port].doubtful = session->flushes[port].doubtful = true;
}

static void attach_meters(struct sessions *sessions, struct session *session, int64_t time_ns)
{
	const struct outlet *outlet = sessions->meters->outlet;
	struct label label = { "session" };
	char text[32];

	session->metered = sessions->started <= MAX_METERED;
	if (!session->metered) {
		outlet_loss(outlet, time_ns, 1,
			    "sessions past the limit of %d count only in the totals", MAX_METERED);
		return;
	}
	snprintf(text, sizeof(text), "session %" PRIu64, sessions->started);
	session->name = outlet_intern(outlet, text_of(text));
	label.value = outlet_intern(outlet, text_of(strchr(text, ' ') + 1));
	for (size_t i = 0; i < ARRAY_SIZE(session->meters); i++)
		session->meters[i] =
			(struct meter){ FIRST_SESSION_COUNTER + i, label, .since_ns = time_ns };
}

static struct session *start(struct sessions *sessions, uint64_t address, int64_t time_ns)
{
	struct session session = { .address = address };

	if (arrlen(sessions->live) == MAX_LIVE)
		drop_quietest(sessions, time_ns);
	sessions->started++;
	attach_meters(sessions, &session, time_ns);
	if (sessions->announced)
		sessions->announced--;
	else if (sessions->missed_some)
		doubt(&session);
	for (size_t i = 0; i < MIN(sessions->mark_count, ARRAY_SIZE(sessions->marked)); i++)
		if (sessions->marked[i] == address)
			sessions->meters->signs |= SIGN_MARKER;
	meters_count(sessions->meters, CNT_SESSIONS_STARTED, 1, time_ns);
	meters_count(sessions->meters, EVN_SESSION_STARTED, 1, time_ns);
	arrput(sessions->live, session);
	return &arrlast(sessions->live);
}

struct session *sessions_touch(struct sessions *sessions, uint64_t address, int64_t time_ns)
{
	struct session *session = find(sessions, address) ?: start(sessions, address, time_ns);

	session->latest_ns = time_ns;
	session->unsampled = session->unreported = true;
	return session;
}

/* If a session opens at the address of a live one, the old one has ended. */
void sessions_read_sign(struct sessions *sessions, const struct message *message, int64_t time_ns)
{
	struct session *session = message->has_session ? find(sessions, message->session) : NULL;

	if (message->kind == MESSAGE_FIRMWARE) {
		sessions->announced++;
	} else {
		sessions->marked[sessions->mark_count++ % ARRAY_SIZE(sessions->marked)] =
			message->session;
		sessions->meters->signs |= session ? SIGN_MARKER : 0;
	}
	if (!session)
		return;
	drop(sessions, session);
	meters_count(sessions->meters, EVN_SESSION_ENDED, 1, time_ns);
}

void sessions_doubt(struct sessions *sessions)
{
	sessions->missed_some = true;
	sessions->announced = 0;
	array_each(session, sessions->live)
		doubt(session);
}

static double level_of(struct backlog backlog)
{
	return backlog.doubtful ? NAN : (double)backlog.count;
}

void sessions_show_levels(struct sessions *sessions, int64_t time_ns)
{
	double buffers[PORT_COUNT] = { 0 }, flushes[PORT_COUNT] = { 0 };
	struct meters *meters = sessions->meters;

	array_each(session, sessions->live) {
		for (enum port port = 0; port < PORT_COUNT; port++) {
			buffers[port] += level_of(session->buffers[port]);
			flushes[port] += level_of(session->flushes[port]);
		}
	}
	meters_set(meters, CNT_SESSIONS_LIVE, arrlen(sessions->live), time_ns);
	meters_set(meters, CNT_OUTPUT_DEPTH, buffers[PORT_OUTPUT], time_ns);
	meters_set(meters, CNT_INPUT_DEPTH, buffers[PORT_INPUT], time_ns);
	meters_set(meters, CNT_OUTPUT_FLUSHES_PENDING, flushes[PORT_OUTPUT], time_ns);
	meters_set(meters, CNT_INPUT_FLUSHES_PENDING, flushes[PORT_INPUT], time_ns);
}

void sessions_sample(struct sessions *sessions, bool final)
{
	array_each(session, sessions->live)
		sample_session(sessions, session, final);
}
