// Draws what lies over the rows: a finding's guilty stretches, arrows, and the user's choice.
import { arrowsInto, arrowsOutOf } from "./arrows.js";
import { markBox } from "./draw_lanes.js";
import { formatDuration } from "./format.js";
import { bandHeight, rowY, rowsInSight } from "./layout.js";
import { touching } from "./lists.js";
import { isHole } from "./marks.js";
import { rowOfLink } from "./story.js";
/** @import { Arrow } from "./arrows.js" */
/** @import { Brush } from "./canvas.js" */
/** @import { Pane, View } from "./view.js" */

/** With more marks or arrows in sight, only the chosen mark's arrows are drawn. */
const MAX_MARKS_WITH_ARROWS = 3000;
const MAX_ARROWS = 120;
/** Guilty stretches that are fewer pixels apart get one outline. */
const LEAST_BREAK = 4;

/**
 * The open instance's gap, down through all rows.
 * @param {Brush} brush
 * @param {View} view
 * @param {Pane} pane
 */
export function drawGapColumn(brush, view, pane) {
	const mark = view.openInstance?.mark;
	if (!mark || !isHole(mark)) return;
	const left = pane.x(mark.begin);
	brush.use(brush.colours.bad, 0.09).fillRect(left, 0, Math.max(pane.x(mark.end) - left, 1), view.height);
}

/**
 * @param {Brush} brush
 * @param {View} view
 * @param {Pane} pane
 * @param {Row} row
 * @param {ChainLink} link
 * @param {number} index
 */
function drawLink(brush, view, pane, row, link, index) {
	const chain = /** @type {Instance} */ (view.openInstance).chain;
	const { guilty } = brush.colours;
	/** @type {Stretch[]} */
	const whole =
		link.duration_ns !== null && chain.begin_ns !== null && chain.end_ns !== null
			? [[chain.begin_ns, chain.end_ns]]
			: [];
	const stretches = (link.stretches.length ? link.stretches : whole).filter(
		([begin, end]) => end > pane.from && begin < pane.to,
	);
	const strong = index === (view.link < 0 ? chain.links.length - 1 : view.link);
	const [band] = row.bands;
	const top = rowY(view, row) + band.top - 2;
	const height = bandHeight(band) + 3;
	if (!stretches.length) return;
	brush.context.lineWidth = strong ? 2 : 1.25;
	for (let first = 0, last = 0; last < stretches.length; last++) {
		const left = pane.x(stretches[first][0]);
		const right = pane.x(stretches[last][1]);
		if (last + 1 < stretches.length && pane.x(stretches[last + 1][0]) - right < LEAST_BREAK) continue;
		brush.use(guilty, strong ? 0.1 : 0.05).fillRect(left, top, right - left, row.height - band.top);
		brush.use(guilty, strong ? 1 : 0.6).strokeRect(left, top, Math.max(right - left, 1), height);
		first = last + 1;
	}
	const font = { weight: strong ? 600 : 400 };
	const length = link.duration_ns === null ? "" : formatDuration(link.duration_ns);
	const sentence = [link.deed, length].filter(Boolean).join(": ");
	const words = brush.widthOf(sentence, font) + 24 < pane.right - pane.left ? sentence : length;
	const width = brush.widthOf(words, font) + 24;
	const x = Math.max(Math.min(pane.x(stretches[0][0]), pane.right - width), pane.left + 2);
	const y = top - 11;
	brush.use(brush.colours.panel, 0.85);
	brush.box(x, y - 8, width, 16);
	brush.badge(index + 1, x + 8, y, guilty);
	brush.use(guilty);
	brush.write(words, x + 20, y + 0.5, { ...font, room: pane.right - x - 22 });
}

/**
 * A row that has several links shows the chosen one, or else its last.
 * @param {Brush} brush
 * @param {View} view
 * @param {Pane} pane
 * @param {Row[]} rows
 */
export function drawLinks(brush, view, pane, rows) {
	const instance = view.openInstance;
	if (!instance) return;
	const { links } = instance.chain;
	const linked = links.map((link) => rowOfLink(view.model, instance, link));
	for (const row of rows) {
		const index = linked[view.link] === row ? view.link : linked.lastIndexOf(row);
		if (index >= 0) drawLink(brush, view, pane, row, links[index], index);
	}
}

/**
 * @param {Brush} brush
 * @param {View} view
 * @param {Pane} pane
 * @param {Arrow} arrow
 */
function drawArrow({ context }, view, pane, { from, to, leaves, arrives }) {
	const start = markBox(view, pane, from);
	const end = markBox(view, pane, to);
	const x1 = pane.x(leaves);
	const x2 = pane.x(arrives);
	const y1 = start.y + start.height / 2;
	const middle = end.y + end.height / 2;
	const down = middle > y1 ? 1 : -1;
	const upright = Math.abs(x2 - x1) < 12 && middle !== y1;
	const y2 = upright ? middle - (down * end.height) / 2 : middle;
	const bend = Math.max(Math.min(Math.abs(x2 - x1) / 2, 60), 14);
	context.beginPath();
	context.moveTo(x1, y1);
	if (upright) context.lineTo(x2, y2 - 5 * down);
	else context.bezierCurveTo(x1 + bend, y1, x2 - 5 - bend, y2, x2 - 5, y2);
	context.stroke();
	context.beginPath();
	context.arc(x1, y1, 2, 0, 2 * Math.PI);
	context.moveTo(x2, y2);
	for (const side of [-3.5, 3.5]) context.lineTo(upright ? x2 + side : x2 - 7, upright ? y2 - 7 * down : y2 + side);
	context.fill();
}

/**
 * All arrows between the rows in sight while they are few enough to follow; the chosen marks' always.
 * @param {Brush} brush
 * @param {View} view
 * @param {Pane} pane
 */
export function drawArrows(brush, view, pane) {
	const { model } = view;
	const laidOut = new Set(view.rows);
	const rows = rowsInSight(view);
	const marks = rows
		.flatMap(({ bands }) => bands.filter(({ kind }) => ["states", "tasks", "spans"].includes(kind)))
		.flatMap(({ lanes, shownLanes }) =>
			lanes.slice(0, shownLanes).map((lane) => touching(lane, pane.from, pane.to)),
		);
	const few = marks.reduce((count, lane) => count + lane.length, 0) <= MAX_MARKS_WITH_ARROWS;
	const all = few
		? marks
				.flat()
				.flatMap((mark) => arrowsInto(model, mark))
				.filter(({ from }) => from.band && rows.includes(from.band.row))
		: [];
	const chosen = view.choice?.mark;
	const strong = [
		...[chosen, view.hovered].flatMap((mark) => (mark ? arrowsInto(model, mark) : [])),
		...(chosen ? arrowsOutOf(model, chosen) : []),
	].filter(({ from, to }) => [from, to].every(({ band }) => band && laidOut.has(band.row)));
	brush.use(brush.colours.text, view.focused ? 0.6 : 0.35).lineWidth = 1;
	if (all.length <= MAX_ARROWS) for (const arrow of all) drawArrow(brush, view, pane, arrow);
	brush.use(brush.colours.text).lineWidth = 1.5;
	for (const arrow of strong) drawArrow(brush, view, pane, arrow);
}

/**
 * @param {Brush} brush
 * @param {View} view
 * @param {Pane} pane
 * @param {Row[]} rows
 */
export function drawChoice(brush, view, pane, rows) {
	const { choice } = view;
	const context = brush.use(brush.colours.text);
	if (choice?.row.lines.length && rows.includes(choice.row))
		context.fillRect(pane.x(choice.time) - 0.75, rowY(view, choice.row), 1.5, choice.row.height);
	for (const mark of [choice?.mark, view.hovered]) {
		if (!mark?.band || !rows.includes(mark.band.row)) continue;
		const { x, y, width, height } = markBox(view, pane, mark);
		const margin = mark.end === mark.begin ? 6 : 1;
		context.lineWidth = 1.5;
		context.beginPath();
		context.roundRect(x - margin, y - 1, width + 2 * margin, height + 2, 3);
		context.stroke();
	}
}
