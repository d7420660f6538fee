// Draws the ruler, and above it the whole run with what is in sight.
import { formatDuration, formatMoment, roundStep } from "./format.js";
import { OVERVIEW_HEIGHT, RULER_HEIGHT } from "./layout.js";
import { isGrave } from "./story.js";
import { Pane } from "./view.js";
/** @import { Brush } from "./canvas.js" */
/** @import { View } from "./view.js" */

/** Half of what a range's length takes on the ruler. */
const TAG_REACH = 32;

/** @param {Pane} pane */
export function ticksOf({ from, to, pixel }) {
	const step = roundStep(Math.max(80 * pixel, 1));
	const first = Math.ceil(from / step);
	return { step, times: Array.from({ length: Math.floor(to / step) - first + 1 }, (_, i) => (first + i) * step) };
}

/** @param {View} view */
export function overviewOf({ left, width, first, last }) {
	return new Pane(left, width, first, last);
}

/**
 * @param {Brush} brush
 * @param {View} view
 */
function drawOverview(brush, view) {
	const whole = overviewOf(view);
	const { colours } = brush;
	const { report, stories, windows } = view.model.data;
	/** @type {(from: number, to: number) => [number, number, number, number]} */
	const box = (from, to) => [whole.x(from), 1.5, Math.max(whole.x(to) - whole.x(from), 2), OVERVIEW_HEIGHT - 3];
	brush.use(colours.dim, windows ? 0.16 : 0).fillRect(...box(whole.from, whole.to));
	for (const [from, to] of windows ?? []) brush.use(colours.panel).fillRect(...box(from, to));
	for (const { time_ns } of report.frame_streams.flatMap(({ gaps }) => gaps))
		if (time_ns !== null) brush.use(colours.bad, 0.8).fillRect(whole.x(time_ns), 5, 2, OVERVIEW_HEIGHT - 10);
	view.panes.forEach(({ from, to }, side) => {
		brush.use(side ? colours.good : colours.accent, 0.15).fillRect(...box(from, to));
		brush.use(side ? colours.good : colours.accent, 0.8).lineWidth = 1;
		brush.context.strokeRect(...box(from, to));
	});
	for (const [index, finding] of [...report.findings.entries()].reverse()) {
		const time = stories[index].instances.find(({ told }) => told)?.time_ns ?? finding.time_ns;
		if (time !== null)
			brush.badge(index + 1, whole.x(time), OVERVIEW_HEIGHT / 2, isGrave(finding) ? colours.bad : colours.late);
	}
}

/**
 * @param {Brush} brush
 * @param {string} words
 * @param {number} right
 * @param {string} colour
 */
function drawTag(brush, words, right, colour) {
	const width = brush.widthOf(words, { weight: 600 }) + 12;
	brush.use(colour);
	brush.box(right - width, OVERVIEW_HEIGHT + 3, width, 16);
	brush.use(brush.colours["on-bar"]);
	brush.write(words, right - width + 6, OVERVIEW_HEIGHT + 11.5, { weight: 600 });
}

/**
 * @param {Brush} brush
 * @param {Pane} pane
 * @param {Stretch} range
 * @param {number} height
 */
function drawRange(brush, pane, [from, to], height) {
	const left = pane.x(from);
	const right = pane.x(to);
	const { accent } = brush.colours;
	brush.use(accent, 0.1).fillRect(left, OVERVIEW_HEIGHT, right - left, height);
	for (const x of [left, right]) brush.use(accent).fillRect(x - 0.5, OVERVIEW_HEIGHT, 1, height);
	drawTag(brush, formatDuration(to - from), (left + right) / 2 + 27, accent);
}

/**
 * @param {Brush} brush
 * @param {View} view
 */
export function drawRuler(brush, view) {
	const { colours } = brush;
	const { panes } = view;
	brush.use(colours.shade).fillRect(0, 0, view.width, RULER_HEIGHT);
	for (const y of [OVERVIEW_HEIGHT, RULER_HEIGHT - 1]) brush.use(colours.line).fillRect(0, y, view.width, 1);
	brush.use(colours.dim);
	brush.write("Whole run", view.left - 8, OVERVIEW_HEIGHT / 2 + 1, { size: 10, align: "right" });
	brush.write("Drag here to measure", view.left - 8, OVERVIEW_HEIGHT + 11, { size: 10, align: "right" });
	brush.within(view.left, view.width, () => drawOverview(brush, view));
	panes.forEach((pane, side) =>
		brush.within(pane.left, pane.right, () => {
			const { step, times } = ticksOf(pane);
			const tag = view.range ? (pane.x(view.range[0]) + pane.x(view.range[1])) / 2 : Infinity;
			for (const time of times) {
				const x = Math.round(pane.x(time));
				const words = formatMoment(time, step);
				const room = pane.right - x - 6 - (panes.length > 1 ? 64 : 0);
				const width = brush.widthOf(words, { size: 10 });
				const covered = x < tag + TAG_REACH && x + 4 + width > tag - TAG_REACH;
				brush.use(colours.line).fillRect(x, OVERVIEW_HEIGHT, 1, RULER_HEIGHT - OVERVIEW_HEIGHT);
				brush.use(colours.dim);
				if (width < room && !covered) brush.write(words, x + 4, OVERVIEW_HEIGHT + 11, { size: 10 });
			}
			if (panes.length > 1)
				drawTag(brush, side ? "healthy" : "this one", pane.right - 3, side ? colours.good : colours.bad);
			if (view.range) drawRange(brush, pane, view.range, view.height);
		}),
	);
}
