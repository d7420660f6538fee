// Draws tasks, spans, frames and losses, in full or as buckets, and the arrows between them.
import { counted, formatDuration } from "./format.js";
import { ROW_PADDING, markTop } from "./layout.js";
import { isHole, isLate, touching } from "./model.js";
/** @import { Brush } from "./canvas.js" */
/** @import { View } from "./view.js" */

const MAX_ARROWS = 150;

/** @param {Mark} mark */
export function markTitle({ kind, name, facts }) {
	if (kind === "gap") return `${counted(facts.missing ?? 0, "frame")} dropped`;
	return kind === "frame" ? `frame ${facts.sequence}` : name;
}

/**
 * @param {Mark} mark
 * @param {number} room in pixels
 */
function barLabel(mark, room) {
	if (mark.kind === "gap" && room < 110) return `−${mark.facts.missing}`;
	if (mark.name !== mark.row.track.name) return markTitle(mark);
	return room < 46 ? "" : formatDuration(mark.end - mark.begin);
}

/**
 * @param {Brush} brush
 * @param {Mark} mark
 */
function markColour(brush, mark) {
	if (isHole(mark) || mark.kind === "loss" || mark.facts.damage) return brush.colours.bad;
	if (mark.kind === "frame") return isLate(mark) ? brush.colours.late : brush.colours.good;
	return brush.hue(mark.row.hue);
}

/**
 * @param {View} view
 * @param {Mark} mark
 */
function markBox(view, mark) {
	const x = view.x(mark.begin), least = mark.kind === "frame" || mark.kind === "loss" ? 3 : 1;
	const inset = mark.kind === "frame" && !isLate(mark) ? 5 : 0;
	const width = Math.max(view.x(mark.end) - x - 0.5, least);
	return { x, y: markTop(mark) + inset, width, height: mark.row.laneHeight - 1 - 2 * inset };
}

/**
 * A moment: a diamond, which is hollow if the rest of the task or span was not seen.
 * @param {CanvasRenderingContext2D} context
 * @param {number} x
 * @param {number} y
 * @param {boolean} hollow
 */
function drawDiamond(context, x, y, hollow) {
	context.beginPath();
	for (const [right, down] of [[0, -5], [5, 0], [0, 5], [-5, 0]]) context.lineTo(x + right, y + down);
	context.closePath();
	context.lineWidth = 1.5;
	if (hollow) context.stroke();
	else context.fill();
}

/**
 * @param {Brush} brush
 * @param {View} view
 * @param {Mark} mark
 */
function drawMark(brush, view, mark) {
	const { x, y, width, height } = markBox(view, mark), colour = markColour(brush, mark);
	const strength = view.matches && !view.matches.has(mark) ? 0.2 : 1;
	const pale = mark.row.kind !== "marks" || Boolean(mark.facts.state) || (isHole(mark) && width > 8);
	const context = brush.use(colour, strength);
	if (mark.kind === "instant" || (mark.facts.state && mark.end === mark.begin))
		return drawDiamond(context, x, y + height / 2, Boolean(mark.facts.state));
	if (mark.facts.state) {
		context.setLineDash([3, 2]);
		context.strokeRect(x, y + 0.5, width, height - 1);
		context.setLineDash([]);
	}
	brush.use(colour, strength * (!pale ? 1 : width < 3 ? 0.7 : isHole(mark) ? 0.2 : 0.33));
	brush.box(x, y, width, height);
	if (mark.row.track.estimated && !pale && width > 4) brush.hatch(x, y, width, height);

	const left = Math.max(x, view.left) + 5, room = Math.min(x + width, view.width) - left - 2;
	if (room < 16 || mark.kind === "queue") return;
	brush.use(isHole(mark) ? colour : brush.colours[pale ? "text" : "on-bar"], strength);
	brush.write(barLabel(mark, room), left, y + height / 2 + 0.5, { room, weight: mark.kind === "phase" ? 400 : 600 });
}

/**
 * @param {Brush} brush
 * @param {View} view
 * @param {Row} row
 * @param {Stretch} stretch
 */
export function drawMarks(brush, view, row, [from, to]) {
	/** @type {number[]} By lane: the time up to which its pixels are painted. */
	const painted = [];
	/** @type {Mark[]} */
	const prominent = [];
	const { pixel } = view;
	for (const mark of touching(row.marks, from - 6 * pixel, to + 6 * pixel)) {
		const lane = mark.lane + (isHole(mark) || isLate(mark) || view.matches?.has(mark) ? row.lanes : 0);
		if (mark.end < (painted[lane] ?? -Infinity)) continue;
		painted[lane] = mark.end + pixel;
		if (lane < row.lanes) drawMark(brush, view, mark);
		else prominent.push(mark);
	}
	for (const mark of prominent) drawMark(brush, view, mark);
}

/**
 * A bucket's height is the share of its time that was busy, or its share of the most frames.
 * @param {Brush} brush
 * @param {View} view
 * @param {Row} row
 * @param {Stretch} stretch
 */
export function drawBuckets(brush, view, row, [from, to]) {
	const frames = row.track.kind === "frames", room = row.height - 2 * ROW_PADDING;
	const most = row.buckets.items.reduce((count, bucket) => Math.max(count, bucket.count), 1);
	const buckets = touching(row.buckets, from, to);
	/** @type {(bucket: Bucket, share: number, least: number) => void} */
	const column = ({ begin, end }, share, least) => {
		const x = Math.round(view.x(begin)), width = Math.max(Math.round(view.x(end)) - x, least);
		const height = Math.max(Math.min(share, 1) * room, 2);
		if (!width) return;
		brush.context.fillRect(x, row.top + ROW_PADDING + room - height, width > 5 ? width - 1 : width, height);
	};
	brush.use(frames ? brush.colours.good : brush.hue(row.hue), 0.55);
	const full = view.model.data.bucket_ns * row.track.capacity;
	for (const bucket of buckets) column(bucket, frames ? 0.7 * bucket.count / most : bucket.busy / full, 0);
	for (const bucket of buckets) {
		const lost = bucket.lost || row.track.kind === "losses";
		if (!lost && !bucket.late) continue;
		brush.use(lost ? brush.colours.bad : brush.colours.late);
		column(bucket, 1, 2);
	}
}

/**
 * @param {Brush} brush
 * @param {View} view
 * @param {Mark} from
 * @param {Mark} to
 */
function drawArrow({ context }, view, from, to) {
	const x1 = view.x(from.end), y1 = markTop(from) + from.row.laneHeight / 2;
	const x2 = view.x(to.begin), y2 = markTop(to) + to.row.laneHeight / 2;
	const bend = Math.max(Math.min(Math.abs(x2 - x1) / 2, 60), 14);
	context.beginPath();
	context.moveTo(x1, y1);
	context.bezierCurveTo(x1 + bend, y1, x2 - 5 - bend, y2, x2 - 5, y2);
	context.stroke();
	context.beginPath();
	for (const [right, down] of [[0, 0], [-6, -3], [-6, 3]]) context.lineTo(x2 + right, y2 + down);
	context.fill();
}

/**
 * All arrows while they are few enough to follow; those of the picked marks always.
 * @param {Brush} brush
 * @param {View} view
 */
export function drawArrowsAndPicks(brush, view) {
	const arrows = touching(view.model.arrows, view.from, view.to);
	const picked = [view.pinned, view.hovered].flatMap((mark) => mark ?? []);
	for (const { from, to } of arrows) {
		const strong = picked.includes(from) || picked.includes(to);
		if (!strong && arrows.length > MAX_ARROWS) continue;
		brush.use(brush.colours.text, strong ? 1 : 0.35).lineWidth = strong ? 1.5 : 1;
		drawArrow(brush, view, from, to);
	}
	for (const mark of picked) {
		const { x, y, width, height } = markBox(view, mark), context = brush.use(brush.colours.text);
		const margin = mark.end === mark.begin ? 7 : 1;
		context.lineWidth = 1.5;
		context.beginPath();
		context.roundRect(x - margin, y - 1, width + 2 * margin, height + 2, 4);
		context.stroke();
	}
}
