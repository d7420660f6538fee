// The part of the timeline that is in sight, and what the user has picked in it.

const SHORTEST_VIEW_NS = 100;

export class View {
	from = 0;
	to = 1;
	/** The canvas, in CSS pixels. Time runs from `left` to `width`. */
	left = 0;
	width = 1;
	height = 1;
	scroll = 0;
	/** @type {Mark | undefined} */
	hovered;
	/** @type {Mark | undefined} */
	pinned;
	/** @type {Stretch | undefined} */
	range;
	/** @type {Set<Mark> | undefined} */
	matches;
	/** The index of the finding that was opened last. */
	finding = -1;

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

	/** The time that one pixel covers. */
	get pixel() {
		return (this.to - this.from) / Math.max(this.width - this.left, 1);
	}

	/**
	 * Stays near the canvas, which draws huge shapes badly.
	 * @param {number} time
	 */
	x(time) {
		return Math.min(Math.max(this.left + (time - this.from) / this.pixel, -1e4), this.width + 1e4);
	}

	/** @param {number} x */
	time(x) {
		return this.from + (x - this.left) * this.pixel;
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

	/** @param {Mark | undefined} mark */
	pin(mark) {
		this.pinned = mark;
		this.range = undefined;
		this.changed();
	}

	/**
	 * @param {number} one
	 * @param {number} other
	 */
	measure(one, other) {
		const { from_ns, to_ns } = this.model.data;
		const from = Math.max(Math.min(one, other), from_ns), to = Math.min(Math.max(one, other), to_ns + 1);
		this.pinned = undefined;
		this.range = to > from ? [from, to] : undefined;
		this.changed();
	}
}
