// Draws the whole canvas: the rows, under a ruler and pinned rows that stay in place.
import { Brush } from "./canvas.js";
import { drawChart } from "./draw_charts.js";
import { drawBuckets, drawFoldedGroup, drawMarks } from "./draw_lanes.js";
import { drawRuler, ticksOf } from "./draw_ruler.js";
import { drawArrows, drawChoice, drawGapColumn, drawLinks } from "./draw_story.js";
import { fixedHeight, rowY, rowsInSight } from "./layout.js";
/** @import { Pane, View } from "./view.js" */

/** With more of a long capture in sight than this share, only its buckets are drawn. */
const AFAR = 0.5;

/**
 * Paints each stretch's visible part, and nothing beside it.
 * @param {Brush} brush
 * @param {Pane} pane
 * @param {Stretch[]} stretches
 * @param {(visible: Stretch) => void} paint
 */
function paintStretches(brush, pane, stretches, paint) {
	for (const [begin, end] of stretches) {
		const from = Math.max(begin, pane.from);
		const to = Math.min(end, pane.to);
		brush.within(pane.x(from), pane.x(to), () => paint([from, to]));
	}
}

/**
 * @param {Brush} brush
 * @param {View} view
 * @param {Pane} pane
 */
function drawBackdrop(brush, view, pane) {
	brush.use(brush.colours.panel).fillRect(0, 0, view.width, view.height);
	paintStretches(brush, pane, view.model.bucketed, () =>
		brush.use(brush.colours.dim, 0.1).fillRect(0, 0, view.width, view.height),
	);
	for (const time of ticksOf(pane).times)
		brush.use(brush.colours.line, 0.6).fillRect(Math.round(pane.x(time)), 0, 1, view.height);
	drawGapColumn(brush, view, pane);
}

/**
 * @param {Brush} brush
 * @param {View} view
 * @param {Pane} pane
 * @param {Row} row
 */
function drawRow(brush, view, pane, row) {
	const y = rowY(view, row);
	const { model } = view;
	if (row.members.length) brush.use(brush.colours.shade).fillRect(0, y, view.width, row.height);
	if (row.members.length && view.isFolded(row)) drawFoldedGroup(brush, view, pane, row);
	brush.use(brush.colours.line).fillRect(0, y + row.height - 1, view.width, 1);
	// From afar, a sliver of marks between buckets would look busier than they do.
	const afar = model.bucketed.length && !view.matches?.size && pane.to - pane.from > AFAR * (view.last - view.first);
	/** @type {{detailed: Stretch[], bucketed: Stretch[]}} */
	const { detailed, bucketed } = afar ? { detailed: [], bucketed: [[pane.from, pane.to]] } : model;
	for (const band of row.bands) {
		paintStretches(brush, pane, bucketed, (visible) => drawBuckets(brush, view, pane, band, visible));
		paintStretches(brush, pane, detailed, (visible) => drawMarks(brush, view, pane, band, visible));
	}
}

/**
 * @param {Brush} brush
 * @param {View} view
 * @param {Row[]} rows
 * @param {number} top above which they are covered
 */
function drawRows(brush, view, rows, top) {
	brush.within(
		view.left,
		view.width,
		() => {
			for (const pane of view.panes) {
				brush.within(pane.left, pane.right, () => {
					drawBackdrop(brush, view, pane);
					for (const row of rows) drawRow(brush, view, pane, row);
				});
			}
			for (const row of rows) if (row.lines.length) drawChart(brush, view, row);
		},
		top,
	);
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
	const covered = fixedHeight(view);
	const moving = rowsInSight(view);
	const fixed = moving.splice(moving.length - view.fixedRows);
	context.scale(devicePixelRatio, devicePixelRatio);
	brush.use(brush.colours.dim, 0.5).fillRect(view.left, 0, view.width, view.height);
	if (fixed.length) drawRows(brush, view, fixed, 0);
	drawRows(brush, view, moving, covered);
	view.panes.forEach((pane, side) => {
		brush.within(pane.left, pane.right, () => drawArrows(brush, view, pane));
		for (const [rows, top] of /** @type {[Row[], number][]} */ ([
			[fixed, 0],
			[moving, covered],
		])) {
			brush.within(
				pane.left,
				pane.right,
				() => {
					if (!side) drawLinks(brush, view, pane, rows);
					drawChoice(brush, view, pane, rows);
				},
				top,
			);
		}
	});
	if (fixed.length) brush.use(brush.colours.dim).fillRect(0, covered - 1, view.width, 1);
	drawRuler(brush, view);
}
