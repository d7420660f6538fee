// What the figures of a range have in common.
import { sumOf } from "./lists.js";

const HISTOGRAM_BITS = 6;

/** @type {Stats} */
export const NO_STATS = { mean: null, p95: null, max: null };

/**
 * The percentile is the middle of its bucket in the report's histogram: see src/analysis/histogram.c.
 * @param {(number | undefined)[]} durations
 * @returns {Stats}
 */
export function statsOf(durations) {
	const known = durations.flatMap((ns) => ns ?? []);
	const sorted = Float64Array.from(known).sort();
	const count = known.length;
	if (!count) return NO_STATS;
	const rank = Math.ceil((count * 95) / 100);
	const value = sorted[rank - 1];
	const max = sorted[count - 1];
	const width = 2 ** (Math.floor(Math.log2(value)) - HISTOGRAM_BITS);
	const middle = width > 1 ? (Math.floor(value / width) + 0.5) * width : value;
	return {
		mean: Math.floor(sumOf(known, (ns) => ns) / count),
		p95: rank === count ? max : Math.min(Math.max(middle, sorted[0]), max),
		max,
	};
}

/**
 * A range ends where a track's own input does.
 * @param {Track} track
 * @param {Stretch} range
 */
export function lengthWithin({ end_ns }, [from, to]) {
	return Math.max(Math.min(to, end_ns) - from, 0);
}

/** @param {number} value */
export function nullIfUnknown(value) {
	return Number.isFinite(value) ? value : null;
}
