// Draws the whole canvas: the rows and their labels, under a ruler that stays in place.
import { Brush } from "./canvas.js";
import { drawChart } from "./draw_charts.js";
import { drawArrowsAndPicks, drawBuckets, drawMarks } from "./draw_lanes.js";
import { formatDuration, formatMoment, roundStep } from "./format.js";
import { ROW_PADDING, RULER_HEIGHT } from "./layout.js";
import { isGrave } from "./summary.js";
/** @import { View } from "./view.js" */

/**
 * Paints each stretch's visible part, and nothing beside it.
 * @param {Brush} brush
 * @param {View} view
 * @param {Stretch[]} stretches
 * @param {(visible: Stretch) => void} paint
 */
function paintStretches(brush, view, stretches, paint) {
	for (const [begin, end] of stretches) {
		const from = Math.max(begin, view.from), to = Math.min(end, view.to);
		brush.within(view.x(from), view.x(to), () => paint([from, to]));
	}
}

/** @param {View} view */
function ticksOf(view) {
	const step = roundStep(Math.max(110 * view.pixel, 1)), first = Math.ceil(view.from / step);
	const count = Math.floor(view.to / step) - first + 1;
	return { step, times: Array.from({ length: count }, (_, i) => (first + i) * step) };
}

/**
 * @param {Brush} brush
 * @param {View} view
 */
function drawBackdrop(brush, view) {
	brush.use(brush.colours.panel).fillRect(0, 0, view.width, view.height);
	paintStretches(brush, view, view.model.bucketed,
		() => brush.use(brush.colours.dim, 0.1).fillRect(0, 0, view.width, view.height));
	for (const time of ticksOf(view).times)
		brush.use(brush.colours.line, 0.6).fillRect(Math.round(view.x(time)), 0, 1, view.height);
	brush.use(brush.colours.shade).fillRect(0, 0, view.left, view.height);
	brush.use(brush.colours.line).fillRect(view.left - 1, 0, 1, view.height);
}

/**
 * @param {Brush} brush
 * @param {View} view
 * @param {Row} row
 */
function drawLabel(brush, view, row) {
	const room = view.left - 24;
	if (row.kind === "queue" || row.kind === "phases") {
		brush.use(brush.colours.dim);
		brush.write(row.label, 14, row.top + (row.kind === "queue" ? 4 : 9), { room, size: 10 });
		return;
	}
	const y = row.top + (row.kind === "chart" ? 14 : ROW_PADDING + row.laneHeight / 2) - (row.note ? 5 : 0);
	brush.use(brush.colours.line).fillRect(0, row.top - 1, view.width, 1);
	brush.use(row.track.kind === "losses" ? brush.colours.bad : brush.colours.text);
	brush.write(row.label, 14, y, { room, size: 12, weight: 600 });
	brush.use(brush.colours.late);
	brush.write(row.note, 14, y + 12, { room, size: 10 });
}

/**
 * @param {Brush} brush
 * @param {View} view
 */
function drawRows(brush, view) {
	const { rows, data } = view.model;
	// From afar, marks would melt into a block that looks fully busy.
	const afar = data.windows && !view.matches && view.pixel > data.bucket_ns / 2;
	/** @type {{detailed: Stretch[], bucketed: Stretch[]}} */
	const { detailed, bucketed } = afar ? { detailed: [], bucketed: [[view.from, view.to]] } : view.model;
	for (const row of rows) {
		if (row.top + row.height < view.scroll || row.top > view.scroll + view.height) continue;
		drawLabel(brush, view, row);
		if (row.kind === "chart") {
			brush.within(view.left, view.width, () => drawChart(brush, view, row));
		} else {
			paintStretches(brush, view, bucketed, (visible) => drawBuckets(brush, view, row, visible));
			paintStretches(brush, view, detailed, (visible) => drawMarks(brush, view, row, visible));
		}
	}
	brush.within(view.left, view.width, () => drawArrowsAndPicks(brush, view));
}

/**
 * The strip along the ruler's lower edge says which parts are in full detail.
 * @param {Brush} brush
 * @param {View} view
 */
function drawRuler(brush, view) {
	const { step, times } = ticksOf(view), { bucketed, detailed } = view.model;
	brush.use(brush.colours.shade).fillRect(0, 0, view.width, RULER_HEIGHT);
	brush.use(brush.colours.line).fillRect(0, RULER_HEIGHT - 1, view.width, 1);
	for (const time of times) {
		const x = Math.round(view.x(time));
		brush.use(brush.colours.line).fillRect(x, 4, 1, RULER_HEIGHT - 4);
		brush.use(brush.colours.dim);
		brush.write(formatMoment(time, step), x + 5, 10, { size: 10 });
	}
	if (!bucketed.length) return;
	/** @type {(words: string, colour: string) => (visible: Stretch) => void} */
	const strip = (words, colour) => ([from, to]) => {
		brush.use(colour, 0.25).fillRect(0, RULER_HEIGHT - 13, view.width, 12);
		brush.use(brush.colours.text);
		const place = /** @type {const} */ ({ room: (to - from) / view.pixel, size: 9, align: "center" });
		brush.write(words, view.x((from + to) / 2), RULER_HEIGHT - 7, place);
	};
	paintStretches(brush, view, detailed, strip("full detail", brush.colours.accent));
	paintStretches(brush, view, bucketed, strip("buckets", brush.colours.dim));
}

/**
 * @param {Brush} brush
 * @param {View} view
 */
function drawFindings(brush, view) {
	for (const [index, finding] of [...view.model.data.report.findings.entries()].reverse()) {
		if (finding.time_ns === null) continue;
		const x = Math.round(view.x(finding.time_ns)), y = RULER_HEIGHT - 8;
		const colour = isGrave(finding) ? brush.colours.bad : brush.colours.late;
		brush.use(colour, index === view.finding ? 0.8 : 0.3).fillRect(x, y, 1, view.height);
		const context = brush.use(colour);
		context.beginPath();
		context.arc(x + 0.5, y, 7.5, 0, 2 * Math.PI);
		context.fill();
		brush.use(brush.colours["on-bar"]);
		brush.write(String(index + 1), x + 0.5, y + 0.5, { size: 10, weight: 700, align: "center" });
	}
}

/**
 * @param {Brush} brush
 * @param {View} view
 * @param {Stretch} range
 */
function drawRange(brush, view, [from, to]) {
	const left = view.x(from), right = view.x(to), middle = (left + right) / 2;
	brush.use(brush.colours.accent, 0.12).fillRect(left, 0, right - left, view.height);
	for (const x of [left, right]) brush.use(brush.colours.accent).fillRect(x - 0.5, 0, 1, view.height);
	brush.box(middle - 30, 3, 60, 15);
	brush.use(brush.colours["on-bar"]);
	brush.write(formatDuration(to - from), middle, 11, { weight: 600, align: "center" });
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {View} view
 */
export function drawTimeline(canvas, view) {
	canvas.width = Math.round(view.width * devicePixelRatio);
	canvas.height = Math.round(view.height * devicePixelRatio);
	const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
	const brush = new Brush(context, getComputedStyle(canvas));
	context.scale(devicePixelRatio, devicePixelRatio);
	drawBackdrop(brush, view);
	context.translate(0, -view.scroll);
	drawRows(brush, view);
	context.translate(0, view.scroll);
	drawRuler(brush, view);
	brush.within(view.left, view.width, () => {
		drawFindings(brush, view);
		if (view.range) drawRange(brush, view, view.range);
	});
}
