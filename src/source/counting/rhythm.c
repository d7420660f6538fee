#include <complex.h>
#include <math.h>
#include <string.h>

#include "source/counting/rhythm.h"

#define GRID_NS (2 * NS_PER_MS) /* the spectrum's time step, which limits it to 250 Hz */
#define MIN_OBSERVATIONS 16
#define MIN_CYCLES 2.5
#define PEAKS 3
#define REFINEMENTS 4
/* A score that noise seldom reaches, even as the best of some thousand frequencies. */
#define SIGNIFICANT 22

struct search {
	const struct observation *observations;
	size_t count;
	double mean;
	double variance;
	double span_s;
	double observation_s; /* the mean length */
};

struct trial {
	struct rhythm rhythm;
	double noise; /* the variance that the shape leaves unexplained */
	double score;
	double hz_error;
};

/* Written out, because the * operator calls a slow library function to handle infinities. */
static inline double complex multiply(double complex a, double complex b)
{
	return __builtin_complex(creal(a) * creal(b) - cimag(a) * cimag(b),
				 creal(a) * cimag(b) + cimag(a) * creal(b));
}

static double complex turned(double angle)
{
	return __builtin_complex(cos(angle), sin(angle));
}

static double power(double complex value)
{
	return creal(value) * creal(value) + cimag(value) * cimag(value);
}

void rhythm_terms(const struct rhythm *rhythm, int64_t begin_ns, int64_t end_ns, double *terms)
{
	double per_ns = 2 * M_PI * rhythm->hz / NS_PER_S;
	double half = per_ns * (double)MAX(end_ns - begin_ns, 1) / 2;
	double complex phase_step = turned(per_ns * (double)(begin_ns - rhythm->origin_ns) + half);
	double complex width_step = turned(half), phase = 1, width = 1;

	terms[0] = 1;
	for (size_t k = 1; 2 * k < rhythm->terms; k++) {
		double blur;

		phase = multiply(phase, phase_step);
		width = multiply(width, width_step);
		blur = cimag(width) / ((double)k * half);
		terms[2 * k - 1] = blur * creal(phase);
		terms[2 * k] = blur * cimag(phase);
	}
}

static double dot(const double *a, const double *b, size_t count)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += a[i] * b[i];
	return sum;
}

double rhythm_rate(const struct rhythm *rhythm, const double *shape, const double *terms)
{
	return dot(shape, terms, rhythm->terms);
}

static void factorise(struct rhythm *rhythm)
{
	for (size_t i = 0; i < rhythm->terms; i++) {
		double *row = rhythm->factor[i];

		for (size_t j = 0; j < i; j++)
			row[j] = (row[j] - dot(row, rhythm->factor[j], j)) / rhythm->factor[j][j];
		row[i] = sqrt(row[i] - dot(row, row, i));
	}
}

void rhythm_solve(const struct rhythm *rhythm, double *sums)
{
	for (size_t i = 0; i < rhythm->terms; i++)
		sums[i] = (sums[i] - dot(rhythm->factor[i], sums, i)) / rhythm->factor[i][i];
	for (size_t i = rhythm->terms; i--;) {
		sums[i] /= rhythm->factor[i][i];
		for (size_t j = 0; j < i; j++)
			sums[j] -= rhythm->factor[i][j] * sums[i];
	}
}

/* Least squares, with harmonics expected to fall off as those of a burst with sharp edges do. */
static void fit_shape(const struct search *search, struct trial *trial)
{
	struct rhythm *rhythm = &trial->rhythm;
	double stiffness = 2 * MAX(trial->noise / search->variance, 1e-3);
	double terms[RHYTHM_MAX_TERMS];

	memset(rhythm->shape, 0, sizeof(rhythm->shape));
	memset(rhythm->factor, 0, sizeof(rhythm->factor));
	for (const struct observation *observation = search->observations;
	     observation < search->observations + search->count; observation++) {
		rhythm_terms(rhythm, observation->begin_ns, observation->end_ns, terms);
		for (size_t i = 0; i < rhythm->terms; i++) {
			rhythm->shape[i] += terms[i] * observation->rate;
			for (size_t j = 0; j <= i; j++)
				rhythm->factor[i][j] += terms[i] * terms[j];
		}
	}
	rhythm->freedom = 2; /* the mean and the frequency */
	for (size_t i = 1; i < rhythm->terms; i++) {
		size_t k = (i + 1) / 2;
		double evidence = rhythm->factor[i][i];

		rhythm->factor[i][i] += stiffness * (double)(k * k);
		rhythm->freedom += evidence / rhythm->factor[i][i];
	}
	factorise(rhythm);
	rhythm_solve(rhythm, rhythm->shape);
}

/* How fast the rate changes with the phase, in radians. */
static double slope(const struct rhythm *rhythm, const double *terms)
{
	double sum = 0;

	for (size_t k = 1; 2 * k < rhythm->terms; k++)
		sum += (double)k * (rhythm->shape[2 * k] * terms[2 * k - 1] -
				    rhythm->shape[2 * k - 1] * terms[2 * k]);
	return sum;
}

/* Scores the fit, and finds the Gauss-Newton step towards a better frequency. */
static void judge(const struct search *search, struct trial *trial)
{
	const struct rhythm *rhythm = &trial->rhythm;
	double squares = 0, pull = 0, leverage = 0, terms[RHYTHM_MAX_TERMS];
	double spare = MAX((double)search->count - rhythm->freedom, 1);

	for (const struct observation *observation = search->observations;
	     observation < search->observations + search->count; observation++) {
		double residual, drift;

		rhythm_terms(rhythm, observation->begin_ns, observation->end_ns, terms);
		residual = observation->rate - rhythm_rate(rhythm, rhythm->shape, terms);
		drift = 2 * M_PI * (double)(observation->begin_ns - rhythm->origin_ns) / NS_PER_S *
			slope(rhythm, terms);
		squares += residual * residual;
		pull += residual * drift;
		leverage += drift * drift;
	}
	trial->noise = squares / spare;
	trial->score = spare * log(search->variance / trial->noise) - rhythm->freedom / 2;
	trial->hz_error = leverage > 0 ? pull / leverage : 0;
}

static void try_frequency(const struct search *search, struct trial *trial, double hz)
{
	/* An observation cannot resolve harmonics that are much shorter than itself. */
	double harmonics = fmin(1.5 / (hz * search->observation_s), (double)search->count / 3);

	trial->rhythm.hz = hz;
	trial->rhythm.terms = 1 + 2 * (size_t)fmax(1, fmin(harmonics, RHYTHM_MAX_HARMONICS));
	fit_shape(search, trial);
	judge(search, trial);
}

static void refine(const struct search *search, struct trial *best)
{
	struct trial trial = *best;
	double reach = 0.25 / search->span_s;

	for (int i = 0; i < REFINEMENTS; i++) {
		try_frequency(search, &trial,
			      trial.rhythm.hz + fmax(-reach, fmin(trial.hz_error, reach)));
		if (trial.score > best->score)
			*best = trial;
	}
}

/* An in-place FFT of a power of two. */
static void transform(double complex *values, size_t size)
{
	for (size_t i = 1, j = 0; i < size; i++) {
		size_t bit = size / 2;

		for (; j & bit; bit /= 2)
			j ^= bit;
		j |= bit;
		if (i < j) {
			double complex swapped = values[i];

			values[i] = values[j];
			values[j] = swapped;
		}
	}
	for (size_t half = 1; half < size; half *= 2) {
		double complex step = turned(-M_PI / (double)half), twiddle = 1;

		for (size_t k = 0; k < half; k++, twiddle = multiply(twiddle, step)) {
			for (size_t i = k; i < size; i += 2 * half) {
				double complex odd = multiply(values[i + half], twiddle);

				values[i + half] = values[i] - odd;
				values[i] += odd;
			}
		}
	}
}

struct peak {
	double hz;
	double power;
};

/* The highest peaks of the observations' spectrum, highest first. */
static void find_peaks(const struct search *search, struct peak peaks[PEAKS])
{
	size_t size = 64;
	double complex *values;
	double hz_per_bin;

	while ((double)size * GRID_NS < 2 * search->span_s * NS_PER_S)
		size *= 2;
	hz_per_bin = (double)NS_PER_S / GRID_NS / (double)size;
	values = xcalloc(size, sizeof(*values));
	for (const struct observation *observation = search->observations;
	     observation < search->observations + search->count; observation++) {
		int64_t middle_ns =
			observation->begin_ns + (observation->end_ns - observation->begin_ns) / 2;

		values[(uint64_t)(middle_ns - search->observations->begin_ns) / GRID_NS % size] +=
			observation->rate - search->mean;
	}
	transform(values, size);
	for (size_t i = 1 + (size_t)(MIN_CYCLES / search->span_s / hz_per_bin); i < size / 2; i++) {
		double left = power(values[i - 1]), top = power(values[i]);
		double right = power(values[i + 1]);
		size_t at = PEAKS - 1;

		if (top <= left || top < right || top <= peaks[at].power)
			continue;
		for (; at && peaks[at - 1].power < top; at--)
			peaks[at] = peaks[at - 1];
		peaks[at].power = top;
		peaks[at].hz =
			((double)i + (right - left) / (4 * top - 2 * (left + right))) * hz_per_bin;
	}
	free(values);
}

/* False if the observations are too few, or too few of them stand out: any period could explain
 * those. */
static bool prepare(struct search *search)
{
	const struct observation *observations = search->observations;
	double count = (double)search->count, fourths = 0;

	if (search->count < MIN_OBSERVATIONS)
		return false;
	search->span_s = (double)(observations[search->count - 1].end_ns - observations->begin_ns) /
			 NS_PER_S;
	for (size_t i = 0; i < search->count; i++) {
		search->mean += observations[i].rate / count;
		search->observation_s +=
			(double)(observations[i].end_ns - observations[i].begin_ns) / NS_PER_S /
			count;
	}
	for (size_t i = 0; i < search->count; i++) {
		double square = (observations[i].rate - search->mean) *
				(observations[i].rate - search->mean);

		search->variance += square / count;
		fourths += square * square / count;
	}
	return search->variance > 1e-4 * search->mean * search->mean &&
	       count * search->variance * search->variance >= 4 * fourths;
}

bool rhythm_find(struct rhythm *rhythm, const struct observation *observations, size_t count)
{
	struct search search = { observations, count };
	struct peak peaks[PEAKS] = { 0 };
	struct trial best = { .score = -INFINITY }, trial;

	if (!prepare(&search))
		return false;
	find_peaks(&search, peaks);
	trial.rhythm.origin_ns = observations[count / 2].begin_ns;
	/* A short burst's harmonics are as strong as its fundamental, so a peak may be either. */
	for (size_t i = 0; i < PEAKS && peaks[i].power > peaks[0].power / 2; i++) {
		for (int harmonic = 1; harmonic <= (i ? 1 : 3); harmonic++) {
			if (peaks[i].hz / harmonic * search.span_s < MIN_CYCLES)
				break;
			trial.noise = search.variance / 4;
			try_frequency(&search, &trial, peaks[i].hz / harmonic);
			if (trial.score > best.score)
				best = trial;
		}
	}
	if (!(best.score > 0))
		return false;
	refine(&search, &best);
	*rhythm = best.rhythm;
	return best.score >= SIGNIFICANT;
}
