// Draws a row's marks, or its buckets.
import { hueOfName } from "./canvas.js";
import { formatDuration } from "./format.js";
import { bandHeight, laneY, rowY } from "./layout.js";
import { highest, lengthOf, touching } from "./lists.js";
import { isAsleep, isDroppedUpstream, isHole, isLate, markTitle } from "./marks.js";
import { callsOf } from "./unpack.js";
/** @import { Brush } from "./canvas.js" */
/** @import { Pane, View } from "./view.js" */

/** Narrower marks are blended into their pixel. */
const LEAST_WIDTH = 1.5;
const DIMMED = 0.25;

/**
 * @param {Brush} brush
 * @param {Mark} mark
 */
function markColour(brush, mark) {
	const { kind, words, band } = mark;
	if (band?.kind === "states") return brush.colours[kind];
	if (band?.kind === "cpu") return brush.hue(mark.track.index);
	if (isHole(mark) || kind === "loss" || words.damage || words.message) return brush.colours.bad;
	if (kind === "frame") return isLate(mark) ? brush.colours.late : brush.colours.good;
	if (kind === "stack") return brush.colours.text;
	return brush.hue(band?.kind === "spans" ? hueOfName(words.name ?? "") : (band?.row.hue ?? 0));
}

/**
 * A sleep is named by where it was, or by what ended it.
 * @param {Model} model
 * @param {Mark} mark
 */
function sleepLabel(model, mark) {
	const { stack = 0, awaited_name, completed_name } = mark.facts;
	const device = awaited_name ?? completed_name;
	const named = callsOf(model.data, stack).filter(([name, , inKernel]) => !inKernel && !/^\[|^syscall$/.test(name));
	const own = named.filter(([, object]) => !object?.includes(".so")).at(-1);
	const place = [...new Set([own, named.at(-1)])].flatMap((call) => call?.[0] ?? []).join(" > ");
	return `${mark.kind}${place && ` in ${place}`}${device ? `, for ${device}` : ""}`;
}

/**
 * The longest of its wordings that fits.
 * @param {Brush} brush
 * @param {Model} model
 * @param {Mark} mark
 * @param {number} room in pixels
 */
function barLabel(brush, model, mark, room) {
	const title = markTitle(mark);
	if (mark.kind === "task" && title === mark.track.name) return room < 46 ? "" : formatDuration(lengthOf(mark));
	if (mark.kind === "span" || mark.kind === "task" || mark.kind === "phase") return title;
	const choices =
		mark.kind === "gap"
			? [title, `−${mark.facts.missing}`]
			: mark.kind === "frame"
				? [title, `${mark.facts.sequence}`]
				: mark.band?.kind === "cpu"
					? [title, mark.words.name ?? ""]
					: [isAsleep(mark) ? sleepLabel(model, mark) : title, mark.kind];
	return choices.find((words) => brush.widthOf(words, { weight: 500 }) <= room) ?? "";
}

/**
 * @param {View} view
 * @param {Pane} pane
 * @param {Mark} mark
 */
export function markBox(view, pane, mark) {
	const band = /** @type {Band} */ (mark.band);
	const x = pane.x(mark.begin);
	const least = ["holes", "frames", "losses"].includes(band.kind) ? 3 : 1;
	const width = Math.max(pane.x(mark.end) - x - (band.kind === "states" ? 0 : 0.5), least);
	return { x, y: laneY(view, band, mark.lane), width, height: band.laneHeight - 1 };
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
	context.moveTo(x, y - 5);
	context.lineTo(x + 5, y);
	context.lineTo(x, y + 5);
	context.lineTo(x - 5, y);
	context.closePath();
	context.lineWidth = 1.5;
	if (hollow) context.stroke();
	else context.fill();
}

/**
 * On its own row, an element that spent most of a call in the elements after it.
 * @param {Mark} mark
 */
function isPassingOn(mark) {
	return mark.band?.track.kind === "element" && 2 * (mark.facts.own_ns ?? Infinity) < lengthOf(mark);
}

/** @param {Mark} mark */
function isDiamond({ kind, words, begin, end }) {
	return kind === "instant" || (Boolean(words.state) && end === begin);
}

/**
 * @param {Brush} brush
 * @param {View} view
 * @param {Pane} pane
 * @param {Mark} mark
 */
function drawMark(brush, view, pane, mark) {
	const { x, y, width, height } = markBox(view, pane, mark);
	const { kind, words, band } = mark;
	const strength = view.matches?.size && !view.matches.has(mark) ? DIMMED : 1;
	const colour = markColour(brush, mark);
	const pale = Boolean(band?.caption || words.state) || isPassingOn(mark) || isDroppedUpstream(mark);
	const context = brush.use(colour, strength);
	if (isDiamond(mark)) return drawDiamond(context, x, y + height / 2, Boolean(words.state));
	if (words.state) {
		context.setLineDash([3, 2]);
		context.strokeRect(x, y + 0.5, width, height - 1);
		context.setLineDash([]);
	}
	brush.use(colour, strength * (!pale ? 1 : kind === "engine_wait" ? 0.8 : 0.35));
	if (band?.kind === "states") context.fillRect(x, y, width, height);
	else brush.box(x, y, width, height);
	if ((kind === "unknown" || (mark.track.estimated && !pale)) && width > 4) brush.hatch(x, y, width, height);

	const left = Math.max(x, pane.left) + 4;
	const room = Math.min(x + width, pane.right) - left - 2;
	if (room < 12 || height < 11) return;
	brush.use(brush.colours[pale ? "text" : kind === "sleeping" || kind === "unknown" ? "dim" : "on-bar"], strength);
	brush.write(barLabel(brush, view.model, mark, room), left, y + height / 2 + 0.5, { room, weight: 500 });
}

/**
 * A pixel that holds several marks takes the colour of the longest, as strongly as they fill it.
 * @param {Brush} brush
 * @param {View} view
 * @param {Pane} pane
 * @param {Mark[]} marks of one lane
 */
function drawLane(brush, view, pane, marks) {
	/** @type {Map<number, {longest: Mark, filled: number}>} */
	const pixels = new Map();
	/** @type {Map<number, Mark>} Those that must show however small they are. */
	const prominent = new Map();
	for (const mark of marks) {
		const x = Math.floor(pane.x(mark.begin));
		const pixel = pixels.get(x);
		if (view.matches?.has(mark) || isLate(mark) || mark.words.damage) prominent.set(x, mark);
		else if (lengthOf(mark) >= LEAST_WIDTH * pane.pixel) drawMark(brush, view, pane, mark);
		else if (mark.kind === "sleeping") continue;
		else if (!pixel) pixels.set(x, { longest: mark, filled: lengthOf(mark) });
		else {
			pixel.filled += lengthOf(mark);
			if (lengthOf(mark) > lengthOf(pixel.longest)) pixel.longest = mark;
		}
	}
	for (const [x, { longest, filled }] of pixels) {
		const { y, width, height } = markBox(view, pane, longest);
		const strength = (view.matches?.size ? DIMMED : 1) * Math.min(0.4 + filled / pane.pixel, 1);
		if (width > LEAST_WIDTH || isDiamond(longest)) drawMark(brush, view, pane, longest);
		else brush.use(markColour(brush, longest), strength).fillRect(x, y, 1, height);
	}
	for (const mark of prominent.values()) drawMark(brush, view, pane, mark);
}

/**
 * @param {Brush} brush
 * @param {View} view
 * @param {Pane} pane
 * @param {Band} band
 * @param {Stretch} stretch
 */
export function drawMarks(brush, view, pane, band, [from, to]) {
	for (const lane of band.lanes.slice(0, band.shownLanes))
		drawLane(brush, view, pane, touching(lane, from - 6 * pane.pixel, to + 6 * pane.pixel));
}

/**
 * A bucket's height is the share of its time that was busy, or its share of the fullest one's count.
 * @param {Brush} brush
 * @param {View} view
 * @param {Pane} pane
 * @param {Band} band
 * @param {Stretch} stretch
 */
export function drawBuckets(brush, view, pane, band, [from, to]) {
	const { kind, track, row } = band;
	const { colours } = brush;
	const room = bandHeight(band) - 1;
	const bottom = rowY(view, row) + band.top + room;
	const full = (track.bucket_ns ?? 1) * track.capacity;
	const most = highest(track.summed.items, ({ figures }) => figures[0])?.figures[0] || 1;
	/** @type {(colour: string, shareOf: (figures: number[]) => number, least?: number) => void} */
	const columns = (colour, shareOf, least = 0) => {
		const context = brush.use(colour, least ? 1 : 0.65);
		for (const { begin, end, figures } of touching(track.summed, from, to)) {
			const x = Math.round(pane.x(begin));
			const width = Math.max(Math.round(pane.x(end)) - x, least);
			const share = shareOf(figures);
			const height = Math.max(Math.min(share, 1) * room, 1.5);
			if (share) context.fillRect(x, bottom - height, width > 5 ? width - 1 : width, height);
		}
	};
	if (band.caption) return;
	if (kind === "holes") columns(colours.bad, ([, dropped]) => dropped, 3);
	else if (kind === "losses") columns(colours.bad, ([count]) => count, 3);
	else if (kind === "samples") columns(colours.dim, ([count]) => count / most);
	else if (kind === "frames") {
		columns(colours.good, ([count]) => count / most);
		columns(colours.late, ([, , late]) => late, 2);
		columns(colours.bad, ([, , , damaged]) => damaged, 2);
	} else if (kind === "states" || kind === "cpu") {
		columns(colours.runnable, ([running, runnable]) => runnable && (running + runnable) / full);
		columns(colours.running, ([running]) => running / full);
	} else columns(brush.hue(row.hue), ([count, busy]) => busy / full || count / most / 4);
}

/**
 * A folded group shows when any of its members was at work, or lost frames.
 * @param {Brush} brush
 * @param {View} view
 * @param {Pane} pane
 * @param {Row} group
 */
export function drawFoldedGroup(brush, view, pane, group) {
	const busy = new Float32Array(Math.ceil(pane.right) + 1);
	const y = rowY(view, group) + 5;
	const height = group.height - 10;
	const bands = group.members.flatMap((row) => row.bands.at(0) ?? []);
	/** @type {(extent: Extent, share: number) => void} */
	const add = ({ begin, end }, share) => {
		const left = Math.max(pane.x(begin), pane.left);
		const right = Math.min(pane.x(end), pane.right);
		for (let x = Math.floor(left); x < right; x++) busy[x] += share * (Math.min(x + 1, right) - Math.max(x, left));
	};
	for (const { kind, lanes, track } of bands) {
		const { summed, bucket_ns = 1 } = track;
		const figure = kind === "states" || kind === "cpu" ? 0 : 1;
		if (view.model.bucketed.length)
			for (const bucket of touching(summed, pane.from, pane.to)) add(bucket, bucket.figures[figure] / bucket_ns);
		else
			for (const mark of touching(lanes[0], pane.from, pane.to))
				if (kind !== "states" || mark.kind === "running") add(mark, 1);
	}
	busy.forEach((share, x) => {
		if (share) brush.use(brush.colours.dim, Math.min(0.15 + 0.6 * share, 0.75)).fillRect(x, y, 1, height);
	});
	for (const hole of bands.flatMap(({ kind, lanes }) => (kind === "holes" ? lanes[0].items : [])))
		brush.use(brush.colours.bad).fillRect(pane.x(hole.begin), y, Math.max(lengthOf(hole) / pane.pixel, 2), height);
}
