// The part of the timeline that is in sight, and all that the user has chosen.
import { roundStep } from "./format.js";
import { instancesOf } from "./story.js";

const SHORTEST_VIEW_NS = 100;
const PANE_GAP = 6;

/** A stretch of the canvas's width, and the time that it shows. */
export class Pane {
	/**
	 * @param {number} left
	 * @param {number} right
	 * @param {number} from
	 * @param {number} to
	 */
	constructor(left, right, from, to) {
		this.left = left;
		this.right = right;
		this.from = from;
		this.to = to;
		/** The time that one pixel covers. */
		this.pixel = (to - from) / Math.max(right - left, 1);
	}

	/**
	 * Stays near the canvas, which draws huge shapes badly.
	 * @param {number} time
	 */
	x(time) {
		return Math.min(Math.max(this.left + (time - this.from) / this.pixel, -1e4), this.right + 1e4);
	}

	/** @param {number} x */
	time(x) {
		return this.from + (x - this.left) * this.pixel;
	}
}

export class View {
	/** The canvas, in CSS pixels. Time runs from `left` to `width`. */
	left = 0;
	width = 1;
	height = 1;
	scroll = 0;
	/** @type {Row[]} The rows as laid out, of which the first `fixedRows` do not scroll. */
	rows = [];
	fixedRows = 0;
	/** @type {Row | undefined} To scroll to, once it is laid out. */
	wanted;
	/** @type {number | undefined} How much of it lies under the ruler, if it is to be the topmost. */
	wantedOffset;

	/** @type {Mark | undefined} */
	hovered;
	/** @type {Choice | undefined} */
	choice;
	/** @type {Stretch | undefined} */
	range;
	/** @type {number | undefined} From what is in sight to the healthy time that is shown beside it. */
	shift;

	/** The open finding, its instance and its link, as indexes; -1 for none. */
	finding = -1;
	instance = -1;
	link = -1;
	onlyChain = true;

	/** @type {Set<Row>} */
	pins = new Set();
	/** @type {Set<Row>} Those that are folded, or not, other than at the start. */
	toggled = new Set();

	query = "";
	/** @type {Set<Mark> | undefined} */
	matches;

	tab = "details";
	/** @type {Record<string, number>} By table: the column's number from 1, negative if descending. */
	sorts = {};
	/** `mode` is one of flameModes(), `scope` is a row's id or "all", and `path` leads to the widest call. */
	flame = { mode: "", scope: "all", path: /** @type {string[]} */ ([]) };

	/**
	 * @param {Model} model
	 * @param {() => void} changed asks for a repaint
	 */
	constructor(model, changed) {
		const { from_ns, to_ns } = model.data;
		const margin = Math.max((to_ns - from_ns) / 100, SHORTEST_VIEW_NS);
		this.model = model;
		this.changed = changed;
		this.first = this.from = from_ns - margin;
		this.last = this.to = to_ns + margin;
	}

	/** @param {Partial<View>} changes */
	set(changes) {
		Object.assign(this, changes);
		this.changed();
	}

	/** One, or two if a healthy frame is shown too. */
	get panes() {
		const { left, width, from, to, shift } = this;
		const half = (width - left - PANE_GAP) / 2;
		return shift === undefined
			? [new Pane(left, width, from, to)]
			: [new Pane(left, left + half, from, to), new Pane(width - half, width, from + shift, to + shift)];
	}

	get pixel() {
		return this.panes[0].pixel;
	}

	/** @returns {Instance | undefined} */
	get openInstance() {
		return instancesOf(this.model, this.finding)[this.instance];
	}

	/** Whether the rows are just those of the open finding. */
	get focused() {
		return this.onlyChain && Boolean(this.openInstance?.rows.length);
	}

	/** @param {Row} row */
	isFolded(row) {
		return row.startsFolded !== this.toggled.has(row);
	}

	/**
	 * @param {Set<Row>} rows the pins or the toggled
	 * @param {Row} row
	 */
	toggle(rows, row) {
		if (!rows.delete(row)) rows.add(row);
		this.changed();
	}

	/**
	 * @param {number} from
	 * @param {number} to
	 */
	show(from, to) {
		const length = Math.min(Math.max(to - from, SHORTEST_VIEW_NS), this.last - this.first);
		this.from = Math.min(Math.max((from + to - length) / 2, this.first), this.last - length);
		this.to = this.from + length;
		this.changed();
	}

	showAll() {
		this.shift = undefined;
		this.show(this.first, this.last);
	}

	/**
	 * @param {number} factor above 1 zooms out
	 * @param {number} anchor the time that stays in its place
	 */
	zoom(factor, anchor = (this.from + this.to) / 2) {
		const scale = Math.max(factor, SHORTEST_VIEW_NS / (this.to - this.from));
		this.show(anchor - (anchor - this.from) * scale, anchor + (this.to - anchor) * scale);
	}

	/** @param {number} pixels */
	pan(pixels) {
		const shift = pixels * this.pixel;
		this.show(this.from + shift, this.to + shift);
	}

	/**
	 * Its ends are rounded to about a pixel, so that they are short enough to type.
	 * @param {number} one
	 * @param {number} other
	 */
	measure(one, other) {
		const { from_ns, to_ns } = this.model.data;
		const step = 10 ** Math.floor(Math.log10(roundStep(Math.max(this.pixel, 1))));
		const [from, to] = [Math.min(one, other), Math.max(one, other)].map((time) =>
			Math.min(Math.max(Math.round(time / step) * step, from_ns), to_ns),
		);
		this.set({ range: to > from ? [from, to] : undefined, choice: undefined, link: -1 });
	}
}
