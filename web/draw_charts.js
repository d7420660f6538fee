// Draws the chart of one or more counters.
import { binLength, binUnit, binValue, chartStyle, sumBins } from "./bins.js";
import { HUES } from "./canvas.js";
import { formatQuantity, roundStep } from "./format.js";
import { rowY } from "./layout.js";
/** @import { Brush } from "./canvas.js" */
/** @import { Pane, View } from "./view.js" */

/** @typedef {Extent & {low: number, high: number}} Column `high` is NaN where nothing is known. */

const SCALE_HEIGHT = 15;
const GRID_SPACING = 36;
/** On each side of one bin's bars, so that they do not seem to take turns. */
const BARS_INSET = 0.1;

/**
 * The colour that a line's description asks for, unless another line asks for it too, as cores do.
 * @param {Row} row
 * @param {number} index
 */
function ownColour({ lines }, index) {
	const { colour } = lines[index].series;
	const shared = lines.some(({ series }, other) => other !== index && series.colour === colour);
	return colour && !shared ? `#${colour.toString(16).padStart(6, "0")}` : undefined;
}

/**
 * As CSS.
 * @param {Row} row
 * @param {number} index
 */
export function lineColour(row, index) {
	return ownColour(row, index) ?? `var(--hue${index % HUES})`;
}

/**
 * @param {Pane} pane
 * @param {Row} row
 * @param {number} length of a bin
 * @returns {Column[][]} by line
 */
function columnsOf(pane, row, length) {
	const { stacked, display } = chartStyle(row.lines);
	const from = Math.floor(pane.from / length) * length;
	const count = Math.ceil((pane.to - from) / length);
	const floor = new Float64Array(count);
	return row.lines.map((line) =>
		sumBins(line, from, length, count).map((bin, i) => {
			// The slice of an estimate may come out below 0.
			const least = line.series.kind === "amount" && line.tracks[0].estimated ? 0 : -Infinity;
			const low = floor[i];
			const high = low + Math.max(binValue(bin, line.series, display), least);
			if (stacked && !Number.isNaN(high)) floor[i] = high;
			return { begin: bin.begin, end: bin.end, low, high };
		}),
	);
}

/**
 * The runs of columns whose values are known. A chart has holes between them.
 * @param {Column[]} columns
 */
function knownRuns(columns) {
	/** @type {Column[][]} */
	const runs = [[]];
	for (const column of columns) {
		if (!Number.isNaN(column.high)) runs[runs.length - 1].push(column);
		else if (runs[runs.length - 1].length) runs.push([]);
	}
	return runs.filter((run) => run.length);
}

/**
 * @param {Brush} brush
 * @param {Pane} pane
 * @param {Column[]} run
 * @param {(value: number) => number} y
 * @param {{rendering: string, colour: string, estimated: boolean, stacked: boolean, slot: number, slots: number}} pen
 */
function drawRun(brush, pane, run, y, { rendering, colour, estimated, stacked, slot, slots }) {
	const context = brush.use(colour, estimated && rendering === "bar" ? 0.5 : 0.9);
	if (rendering === "bar" || rendering === "dots") {
		for (const { begin, end, low, high } of run) {
			const x = pane.x(begin);
			const room = pane.x(end) - x - 1;
			const inset = slots > 1 ? BARS_INSET * room : 0;
			const width = (room - 2 * inset) / slots;
			if (rendering === "dots") context.fillRect(x - 2, y(high) - 2, 4, 4);
			else context.fillRect(x + inset + slot * width, y(high), width, y(low) - y(high));
		}
		return;
	}
	context.beginPath();
	for (const { begin, end, high } of run) {
		context.lineTo(pane.x(begin), y(high));
		context.lineTo(pane.x(end), y(high));
	}
	context.lineWidth = 1.25;
	context.setLineDash(estimated ? [4, 2] : []);
	if (!stacked || rendering === "line") context.stroke();
	context.setLineDash([]);
	if (rendering === "line") return;
	for (const { begin, end, low } of [...run].reverse()) {
		context.lineTo(pane.x(end), y(low));
		context.lineTo(pane.x(begin), y(low));
	}
	brush.use(colour, stacked ? 0.8 : 0.22).fill();
}

/**
 * @param {Brush} brush
 * @param {Pane} pane
 * @param {string} words
 * @param {number} y
 */
function writeScale(brush, pane, words, y) {
	brush.use(brush.colours.panel, 0.75);
	brush.box(pane.left + 2, y - 6, brush.widthOf(words, { size: 10 }) + 6, 12);
	brush.use(brush.colours.dim);
	brush.write(words, pane.left + 5, y + 0.5, { size: 10 });
}

/**
 * Both panes get one scale, so that they can be compared.
 * @param {Brush} brush
 * @param {View} view
 * @param {Row} row
 */
export function drawChart(brush, view, row) {
	const { rendering, logarithmic, stacked } = chartStyle(row.lines);
	const { panes } = view;
	const length = binLength(row.lines, view.pixel);
	const { unit, suffix } = binUnit(row.lines, length);
	const runs = panes.map((pane) => columnsOf(pane, row, length).map(knownRuns));
	const values = runs.flat(3).map((column) => column.high);
	const most = values.reduce((a, b) => Math.max(a, b), unit === "%" ? 100 : 0);
	const lowest = values.reduce((a, b) => Math.min(a, b), 0);
	/** @param {number} value */
	const scaled = (value) => (logarithmic ? Math.log10(1 + value - lowest) : value - lowest);
	const top = rowY(view, row);
	const room = row.height - SCALE_HEIGHT - 3;
	/** @param {number} value */
	const y = (value) => top + row.height - 2 - (room * scaled(value)) / (scaled(most) || 1);
	const manner = logarithmic ? ", logarithmic" : stacked && row.lines.length > 1 ? ", stacked" : "";
	const scale = `${formatQuantity(lowest, null)} to ${formatQuantity(most, unit)}${suffix}${manner}`;
	const step =
		!logarithmic && room > 2 * GRID_SPACING && most > 0 ? roundStep((most * GRID_SPACING) / room) : Infinity;

	panes.forEach((pane, side) =>
		brush.within(pane.left, pane.right, () => {
			row.lines.forEach(({ tracks: [{ estimated }] }, index) => {
				const colour = ownColour(row, index) ?? brush.hue(index);
				// Bars that are not stacked stand side by side, or the last would hide the others.
				const [slot, slots] = stacked ? [0, 1] : [index, row.lines.length];
				for (const run of runs[side][index])
					drawRun(brush, pane, run, y, { rendering, colour, estimated, stacked, slot, slots });
			});
			for (let value = step; value < most && y(value) > top + SCALE_HEIGHT + 6; value += step) {
				brush
					.use(brush.colours.text, 0.15)
					.fillRect(pane.left, Math.round(y(value)), pane.right - pane.left, 1);
				writeScale(brush, pane, formatQuantity(value, unit), y(value));
			}
			writeScale(brush, pane, runs[side].flat().length ? scale : "unknown here", top + 8);
		}),
	);
}
