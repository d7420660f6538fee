// The counters and memory traffic of a range, as src/analysis/counters.c and traffic.c have them.
import { formatDuration } from "./format.js";
import { groupBy, lengthOf, overlap, sumOf } from "./lists.js";
import { lengthWithin, nullIfUnknown } from "./stats.js";

/** @typedef {Facts & {weight: number}} Reading Its weight is its time in the range, or 1 for a moment. */
/** @typedef {Reading & {value: number}} KnownReading */

/**
 * A burst may lie on either side of a cut through a slice, which widens its interval.
 * @param {Reading} slice
 * @param {number} share
 * @returns {Reading}
 */
function partOfSlice(slice, share) {
	const { value, ci95 = NaN, bias95 = 0, observed = 0 } = slice;
	const cut = (value ?? 0) * share * (1 - share);
	return {
		...slice,
		value: value === undefined ? value : value * share,
		ci95: Math.sqrt((ci95 ** 2 - bias95 ** 2) * share + cut ** 2 + (bias95 * share) ** 2),
		bias95: bias95 * share,
		observed: observed * share,
	};
}

/**
 * A sample counts where it ends, unless it may be cut.
 * @param {Track} track
 * @param {Stretch} range
 * @returns {Reading[]}
 */
function readingsIn(track, range) {
	const [from, to] = range;
	return track.marks
		.filter(({ begin, end }) => begin <= to && end >= from)
		.flatMap((mark) => {
			const { facts, begin, end } = mark;
			if (track.series?.held) return { ...facts, weight: overlap(mark, from, from + lengthWithin(track, range)) };
			if (facts.moment) return { ...facts, weight: 1 };
			if (end === from || (end > to && !(facts.divisible && begin < to))) return [];
			const reading = {
				...facts,
				weight: facts.divisible ? Math.max(overlap(mark, from, to), 1) : lengthOf(mark),
			};
			return facts.slice ? partOfSlice(reading, reading.weight / lengthOf(mark)) : reading;
		});
}

/**
 * @param {KnownReading[]} known
 * @param {number} length of the range
 */
function sumAmounts(known, length) {
	const total = sumOf(known, ({ value }) => value);
	const estimates = known.filter(({ estimated }) => estimated);
	const scatter = sumOf(estimates, ({ ci95 = NaN, bias95 = 0 }) => ci95 ** 2 - bias95 ** 2);
	if (known[0].slice && total <= 0)
		return { reason: `not seen in ${formatDuration(sumOf(known, ({ observed = 0 }) => observed))}` };
	return {
		total,
		rate: nullIfUnknown((total * 1e9) / (sumOf(known, ({ moment, weight }) => (moment ? 0 : weight)) || length)),
		ci95: estimates.length
			? nullIfUnknown(Math.sqrt(scatter + sumOf(estimates, ({ bias95 = 0 }) => bias95) ** 2))
			: null,
	};
}

/**
 * @param {KnownReading[]} known
 * @param {boolean} isDistribution
 */
function sumLevels(known, isDistribution) {
	const readings = isDistribution ? known.filter(({ count }) => count) : known;
	const last = readings.at(-1)?.value;
	/** @param {Reading} reading */
	const weightOf = ({ count = 0, divisor, weight }) => (isDistribution ? count : (divisor ?? weight));
	const weight = sumOf(readings, weightOf);
	if (last === undefined) return {};
	const mean = weight ? sumOf(readings, (each) => (each.value + (each.excess ?? 0)) * weightOf(each)) / weight : last;
	return {
		last,
		count: weight,
		mean: readings.some(({ excess }) => excess) ? Math.min(mean, 100) : mean,
		min: readings.reduce((least, { min, value }) => Math.min(least, min ?? value), Infinity),
		max: readings.reduce((most, { max, value }) => Math.max(most, max ?? value), -Infinity),
	};
}

/**
 * A counter of which nothing is known yet.
 * @param {Track} track
 * @returns {CounterFigures}
 */
export function blankCounter({ series, estimated }) {
	const { name, labels, kind, engine, quantity, unit, from_glimpses } = /** @type {Series} */ (series);
	return {
		name,
		labels,
		kind,
		engine,
		quantity,
		unit,
		estimated,
		coverage: 1,
		reason: null,
		approximate: from_glimpses,
	};
}

/**
 * @param {Track} track
 * @param {Stretch} range
 * @returns {CounterFigures | undefined}
 */
function measureCounter(track, range) {
	const readings = readingsIn(track, range);
	const counter = blankCounter(track);
	const known = /** @type {KnownReading[]} */ (readings.filter(({ value }) => value !== undefined));
	const observed = sumOf(readings, (each) => each.observed ?? (each.value === undefined ? 0 : each.weight));
	if (!readings.length) return undefined;
	counter.estimated = readings.some(({ estimated }) => estimated);
	counter.coverage = Math.min(observed / sumOf(readings, ({ weight }) => weight), 1);
	if (!known.length) return { ...counter, reason: readings.at(-1)?.reason ?? null };
	Object.assign(
		counter,
		counter.kind === "amount"
			? sumAmounts(known, lengthWithin(track, range))
			: sumLevels(known, counter.kind === "distribution"),
	);
	if (track.series?.held && readings.at(-1)?.value === undefined) counter.last = null;
	return counter;
}

/**
 * @param {{series: Series, counter: CounterFigures}[]} own the counters of one master
 * @returns {MasterFigures[]}
 */
function measureMaster(own) {
	const watched = own.filter(
		({ counter }) => typeof counter.rate === "number" || (counter.estimated && counter.coverage > 0),
	);
	const known = watched.filter(({ counter }) => typeof counter.rate === "number");
	const estimated = watched.some(({ counter }) => counter.estimated);
	/** @param {string} [way] */
	const rateOf = (way) => {
		const going = known.filter(({ series }) => !way || series.traffic === way);
		return going.length ? sumOf(going, ({ counter }) => counter.rate ?? 0) : null;
	};
	// Reads and writes are watched in the same turns, so their errors may not cancel.
	const ci95 = sumOf(known, ({ counter: { total, rate, ...counter } }) =>
		counter.estimated && total ? ((counter.ci95 ?? NaN) * (rate ?? 0)) / total : 0,
	);
	return !known.length
		? []
		: [
				{
					name: `${own[0].series.engine}`,
					aggregate: own[0].series.aggregate,
					read: rateOf("read"),
					written: rateOf("written"),
					total: rateOf(),
					ci95: estimated ? nullIfUnknown(ci95) : null,
					estimated,
					whole: ["read", "written"].every((other) => watched.some(({ series }) => series.traffic !== other)),
				},
			];
}

/**
 * @param {Track[]} tracks
 * @param {Stretch} range
 * @param {typeof measureCounter} measure
 */
export function measureCounters(tracks, range, measure = measureCounter) {
	const measured = tracks.flatMap((track) => {
		const counter = measure(track, range);
		return counter && track.series ? { series: track.series, counter } : [];
	});
	const masters = groupBy(
		measured.filter(({ series }) => series.traffic),
		({ series }) => `${series.aggregate} ${series.engine}`,
	);
	return { counters: measured.map(({ counter }) => counter), masters: [...masters.values()].flatMap(measureMaster) };
}
