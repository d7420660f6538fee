#include "track/supply.h"
#include "timeline/clock.h"

/* Most drivers that need more than one buffer need two. */
enum { USUAL_AHEAD = 2 };

uint32_t supply_needed(const struct supply_judge *judge)
{
	return judge->ahead ? judge->ahead : USUAL_AHEAD;
}

static int64_t length_of(const struct supply *supply)
{
	return time_between(supply->begin_ns, supply->end_ns);
}

/* Many applications give their old buffer back just as they take the new one. */
bool supply_shows_backlog(const struct supply *supply, double period_ns)
{
	return supply->uncollected > 1 ||
	       (supply->uncollected &&
		(supply->begin_ns == TIME_UNKNOWN || length_of(supply) > period_ns / 8));
}

/* It finished nothing until it got another buffer, and went on soon after. */
static bool stood_until_refill(const struct supply *supply, int64_t next_ready_ns, double period_ns)
{
	int64_t after_ns = time_between(supply->end_ns, next_ready_ns);

	return length_of(supply) > 1.5 * period_ns && after_ns != TIME_UNKNOWN &&
	       after_ns < 3 * period_ns;
}

/* A brief shortage, of a kind that has done no harm before, is the stream's normal running. */
static enum supply_state state_of_shortage(const struct supply_judge *judge,
					   const struct supply *supply, double period_ns)
{
	int64_t length_ns = length_of(supply), survived_ns = judge->survived_ns[supply->spare];

	if ((!supply->spare && !survived_ns) || length_ns == TIME_UNKNOWN ||
	    length_ns > 0.9 * period_ns)
		return SUPPLY_SHORT;
	if (survived_ns && length_ns <= 1.05 * survived_ns)
		return SUPPLY_AMPLE;
	return !judge->ahead && length_ns < 2 * survived_ns ? SUPPLY_DOUBTFUL : SUPPLY_SHORT;
}

/* A slot is filled `needed` frames before its frame, so that is how far back to look. */
static bool bears_on_frame(const struct recent_supply *recent, size_t age, uint32_t needed,
			   double period_ns)
{
	const struct supply *supply = &recent->after[age];
	int64_t next_ready_ns = recent->next_ready_ns[age];

	/* It still had a buffer for this frame, and did not wait for another before it used it. */
	if (age == 0 && supply->spare && supply->begin_ns != TIME_UNKNOWN &&
	    supply->end_ns > next_ready_ns)
		return false;
	/* Both slots were full again before the frame in between began. */
	if (age == 1 && needed == 2 && !supply->spare &&
	    time_between(supply->paired_ns, next_ready_ns) > period_ns)
		return false;
	return age < needed;
}

static enum supply_state state_of(const struct supply_judge *judge,
				  const struct recent_supply *recent, size_t age, double period_ns)
{
	const struct supply *supply = &recent->after[age];
	uint32_t needed = supply_needed(judge);

	if (supply->spare < needed && bears_on_frame(recent, age, needed, period_ns))
		return state_of_shortage(judge, supply, period_ns);
	if (judge->ahead || supply->spare != USUAL_AHEAD)
		return SUPPLY_AMPLE;
	/* An unnamed driver may be one of the few that need three. */
	if (stood_until_refill(supply, recent->next_ready_ns[age], period_ns))
		return SUPPLY_SHORT;
	if (supply_shows_backlog(supply, period_ns) ||
	    (judge->most_spare > USUAL_AHEAD && !judge->survived_ns[USUAL_AHEAD]))
		return SUPPLY_DOUBTFUL;
	return SUPPLY_AMPLE;
}

static bool is_worse(const struct supply *supply, const struct supply *other)
{
	static const int rank[] = { [SUPPLY_AMPLE] = 1, [SUPPLY_DOUBTFUL] = 2, [SUPPLY_SHORT] = 3 };

	if (supply->state != other->state)
		return rank[supply->state] > rank[other->state];
	if (supply->spare != other->spare)
		return supply->spare < other->spare;
	return length_of(supply) > length_of(other);
}

struct supply supply_judge(const struct supply_judge *judge, const struct recent_supply *recent,
			   double period_ns)
{
	struct supply worst = { .begin_ns = TIME_UNKNOWN, TIME_UNKNOWN, NO_OWNER };

	for (size_t age = 0; age < recent->count; age++) {
		struct supply supply = recent->after[age];

		supply.state = state_of(judge, recent, age, period_ns);
		if (is_worse(&supply, &worst))
			worst = supply;
	}
	if (worst.state == SUPPLY_AMPLE && recent->incomplete &&
	    (recent->count <= supply_needed(judge) || recent->after[recent->count - 1].uncollected))
		worst.state = SUPPLY_UNSEEN;
	return worst;
}

void supply_learn(struct supply_judge *judge, const struct recent_supply *recent, bool clean)
{
	judge->clean_frames = clean ? judge->clean_frames + 1 : 0;
	if (recent->count && recent->after[0].begin_ns != TIME_UNKNOWN)
		judge->most_spare = MAX(judge->most_spare, recent->after[0].spare);
	/* With none spare, any of the next few frames is at risk. */
	if (MIN(recent->count, judge->clean_frames) >= CAMERA_MAX_AHEAD &&
	    !recent->after[CAMERA_MAX_AHEAD - 1].spare)
		judge->survived_ns[0] =
			MAX(judge->survived_ns[0], length_of(&recent->after[CAMERA_MAX_AHEAD - 1]));
	/* With N spare, the frame at risk comes N frames later. */
	for (size_t spare = 1; spare < MIN(recent->count, judge->clean_frames); spare++)
		if (recent->after[spare].spare == spare)
			judge->survived_ns[spare] =
				MAX(judge->survived_ns[spare], length_of(&recent->after[spare]));
}
