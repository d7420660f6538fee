// What a chart shows at one zoom: its samples, combined as their description asks.
import { formatDuration, roundStep } from "./format.js";
import { shareIn, touching } from "./lists.js";

/**
 * The hints of a chart's series, with gator's defaults for those that have a title.
 * @param {Line[]} lines
 */
export function chartStyle(lines) {
	const { kind, momentary, quantity, title, rendering, composition, display } = lines[0].series;
	const amount = kind === "amount";
	const addable = amount && title && !lines.some((line) => line.series.aggregate);
	const stacked = composition ? composition === "stacked" : Boolean(addable);
	const usual =
		kind === "distribution"
			? "dots"
			: amount && momentary
				? "bar"
				: stacked || lines.length === 1
					? "filled"
					: "line";
	// A queue's brief peak matters, but the peaks of a clock or a load would hide its dips.
	const levels = kind === "level" && (title || !quantity) ? "maximum" : "average";
	return {
		stacked,
		logarithmic: composition === "log10",
		rendering: rendering ?? usual,
		display: display ?? (!amount ? levels : momentary ? "accumulate" : "hertz"),
	};
}

/**
 * How much time one bin covers.
 * @param {Line[]} lines
 * @param {number} pixel its length in ns
 */
export function binLength(lines, pixel) {
	const { rendering, display } = chartStyle(lines);
	const {
		series,
		pieces: { items },
	} = lines[0];
	if (display !== "accumulate" && rendering !== "bar") return rendering === "dots" ? pixel : 2 * pixel;
	// A total for less than one sample's time would be a fraction that nothing measured.
	const typical = items[items.length >> 1] ?? { begin: 0, end: 0 };
	return roundStep(Math.max(6 * pixel, series.momentary ? 1 : 0.9 * (typical.end - typical.begin)));
}

/**
 * @param {Line[]} lines
 * @param {number} length of a bin
 * @returns the unit of a bin's value, and what follows it in words
 */
export function binUnit(lines, length) {
	const { kind, unit } = lines[0].series;
	const { display } = chartStyle(lines);
	if (kind !== "amount") return { unit, suffix: "" };
	if (display === "accumulate") return { unit, suffix: ` per ${formatDuration(length)}` };
	return { unit: `${unit ?? ""}/s`, suffix: "" };
}

/**
 * Sums a line up in `count` bins.
 * @param {Line} line
 * @param {number} from
 * @param {number} length
 * @param {number} count
 * @returns {Piece[]}
 */
export function sumBins(line, from, length, count) {
	const bins = Array.from({ length: count }, (_, i) => ({
		begin: from + i * length,
		end: from + (i + 1) * length,
		weight: 0,
		sum: 0,
		min: Infinity,
		max: -Infinity,
	}));
	for (const piece of touching(line.pieces, from, from + count * length)) {
		const last = Math.min(Math.floor((piece.end - from) / length), count - 1);
		for (let i = Math.max(Math.floor((piece.begin - from) / length), 0); i <= last; i++) {
			const bin = bins[i];
			const share = shareIn(piece, bin.begin, bin.end);
			if (!share) continue;
			bin.weight += piece.weight * share;
			bin.sum += piece.sum * share;
			bin.min = Math.min(bin.min, piece.min);
			bin.max = Math.max(bin.max, piece.max);
		}
	}
	return bins;
}

/**
 * NaN where nothing is known.
 * @param {Piece} bin
 * @param {Series} series
 * @param {string} display
 */
export function binValue(bin, { kind, momentary }, display) {
	const amount = kind === "amount";
	if (amount && momentary) return display === "accumulate" ? bin.sum : (bin.sum * 1e9) / (bin.end - bin.begin);
	if (!bin.weight) return NaN;
	if (display === "maximum") return bin.max;
	if (display === "minimum") return bin.min;
	if (amount && display === "accumulate") return bin.sum;
	return (bin.sum / bin.weight) * (amount ? 1e9 : 1);
}
