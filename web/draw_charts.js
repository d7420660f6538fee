// Draws the chart of one or more counters.
import { binLength, binUnit, binValue, chartStyle, sumBins } from "./bins.js";
import { formatQuantity } from "./format.js";
import { LEGEND_HEIGHT } from "./layout.js";
import { bareName } from "./model.js";
/** @import { Brush } from "./canvas.js" */
/** @import { View } from "./view.js" */

/** @typedef {Extent & {low: number, high: number}} Column `high` is NaN where nothing is known. */

/**
 * @param {Brush} brush
 * @param {Row} row
 * @param {number} index
 */
function lineColour(brush, row, index) {
	const { colour } = row.lines[index].series;
	return colour ? `#${colour.toString(16).padStart(6, "0")}` : brush.hue(row.hue + index);
}

/**
 * @param {View} view
 * @param {Row} row
 * @param {number} length of a bin
 * @returns {Column[][]} by line
 */
function columnsOf(view, row, length) {
	const { stacked, display } = chartStyle(row.lines);
	const from = Math.floor(view.from / length) * length, count = Math.ceil((view.to - from) / length);
	const floor = new Float64Array(count);
	return row.lines.map((line) => sumBins(line, from, length, count).map((bin, i) => {
		const low = floor[i], high = low + binValue(bin, line.series, display);
		if (stacked && !Number.isNaN(high)) floor[i] = high;
		return { begin: bin.begin, end: bin.end, low, high };
	}));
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
 * @param {View} view
 * @param {Column[]} run
 * @param {(value: number) => number} y
 * @param {{rendering: string, colour: string, estimated: boolean}} pen
 */
function drawRun(brush, view, run, y, { rendering, colour, estimated }) {
	const context = brush.use(colour, estimated && rendering === "bar" ? 0.5 : 0.9);
	if (rendering === "bar" || rendering === "dots") {
		for (const { begin, end, low, high } of run) {
			const x = view.x(begin);
			if (rendering === "dots") context.fillRect(x - 2, y(high) - 2, 4, 4);
			else context.fillRect(x, y(high), view.x(end) - x - 1, y(low) - y(high));
		}
		return;
	}
	context.beginPath();
	for (const { begin, end, high } of run) {
		context.lineTo(view.x(begin), y(high));
		context.lineTo(view.x(end), y(high));
	}
	context.lineWidth = 1.25;
	context.setLineDash(estimated ? [4, 2] : []);
	context.stroke();
	context.setLineDash([]);
	if (rendering === "line") return;
	for (const { begin, end, low } of run.reverse()) {
		context.lineTo(view.x(end), y(low));
		context.lineTo(view.x(begin), y(low));
	}
	brush.use(colour, 0.22).fill();
}

/**
 * What tells a line from the others of its chart.
 * @param {Row} row
 * @param {Line} line
 */
function legendName({ label, lines }, { track, series }) {
	const bare = bareName(track), labels = track.name.slice(bare.length + 1);
	const implied = bare === label || (lines.length > 1 && lines.every((other) => bareName(other.track) === bare));
	if (implied) return labels || (lines.length === 1 && series.description) || bare;
	return series.title && series.description ? `${track.name}: ${series.description}` : track.name;
}

/**
 * @param {Brush} brush
 * @param {View} view
 * @param {Row} row
 * @param {string} scale what the top of the chart stands for
 */
function drawLegend(brush, view, row, scale) {
	const y = row.top + LEGEND_HEIGHT / 2 + 1;
	let x = view.left + 8;
	brush.use(brush.colours.dim);
	const right = view.width - 16 - brush.write(scale, view.width - 8, y, { align: "right", size: 10 });
	row.lines.forEach((line, index) => {
		brush.use(lineColour(brush, row, index)).fillRect(x, y - 4, 7, 7);
		brush.use(brush.colours.dim);
		const name = (line.track.estimated ? "≈ " : "") + legendName(row, line);
		x += 24 + brush.write(name, x + 11, y, { room: (right - x) / (row.lines.length - index) - 24, size: 10 });
	});
}

/**
 * @param {Brush} brush
 * @param {View} view
 * @param {Row} row
 */
export function drawChart(brush, view, row) {
	const { rendering, logarithmic, stacked } = chartStyle(row.lines);
	const length = binLength(row.lines, view.pixel), { unit, suffix } = binUnit(row.lines, length);
	const runs = columnsOf(view, row, length).map(knownRuns);
	const values = runs.flat(2).map((column) => column.high);
	const highest = values.reduce((a, b) => Math.max(a, b), unit === "%" ? 100 : 0);
	const lowest = values.reduce((a, b) => Math.min(a, b), 0);
	/** @param {number} value */
	const scaled = (value) => logarithmic ? Math.log10(1 + value - lowest) : value - lowest;
	const bottom = row.top + row.height - 2, room = row.height - LEGEND_HEIGHT - 4;
	/** @param {number} value */
	const y = (value) => bottom - room * scaled(value) / (scaled(highest) || 1);

	row.lines.forEach(({ track }, index) => {
		const pen = { rendering, colour: lineColour(brush, row, index), estimated: track.estimated };
		for (const run of runs[index]) drawRun(brush, view, run, y, pen);
	});
	const manner = logarithmic ? ", logarithmic" : stacked && row.lines.length > 1 ? ", stacked" : "";
	const scale = `${formatQuantity(lowest, null)} to ${formatQuantity(highest, unit)}${suffix}${manner}`;
	drawLegend(brush, view, row, values.length ? scale : "no samples here");
}
