// The mouse and touch on the timeline: hover, click, drag and wheel.
import { describeBucket, describeChart, describeMark, marksNear } from "./details.js";
import { byId } from "./dom.js";
import { overviewOf } from "./draw_ruler.js";
import { OVERVIEW_HEIGHT, RULER_HEIGHT, bandHeight, laneY, rowY, rowsInSight } from "./layout.js";
import { touching } from "./lists.js";
import { isDetailed } from "./model.js";
import { frameMark } from "./navigation.js";
import { leadingTab } from "./panel.js";
/** @import { View } from "./view.js" */

const CLICK_SLACK_PIXELS = 3;
/** Thinner lanes are hard to point at, so their whole band counts. */
const THIN_LANE = 8;

/**
 * @param {View} view
 * @param {number} x
 */
function paneAt({ panes }, x) {
	return panes.find(({ right }) => x <= right) ?? panes[panes.length - 1];
}

/**
 * @param {View} view
 * @param {MouseEvent} event
 * @returns {{choice?: Choice, sheet?: HTMLElement[]}}
 */
function probe(view, { offsetX: x, offsetY: y }) {
	const pane = paneAt(view, x);
	const time = pane.time(x);
	const row = rowsInSight(view)
		.reverse()
		.find((each) => y >= rowY(view, each) && y < rowY(view, each) + each.height);
	if (!row || y < RULER_HEIGHT) return {};
	if (row.lines.length) return { choice: { row, time }, sheet: describeChart(row, time, pane.pixel) };
	const bands = row.bands.filter(bandHeight);
	const band = bands.filter(({ top }) => y >= rowY(view, row) + top).at(-1) ?? bands.at(0);
	if (!band) return {};
	if (!isDetailed(view.model, [time, time])) {
		const bucket = touching(band.track.summed, time, time).at(0);
		return { sheet: bucket && describeBucket(band, bucket) };
	}
	const lane = Math.min(Math.max(Math.floor((y - laneY(view, band, 0)) / band.laneHeight), 0), band.shownLanes - 1);
	const mark =
		marksNear(band, time, pane.pixel, lane).at(0) ??
		(band.laneHeight < THIN_LANE ? marksNear(band, time, pane.pixel).at(0) : undefined);
	return mark ? { choice: { row, time, mark }, sheet: describeMark(view.model, mark) } : {};
}

/**
 * @param {View} view
 * @param {MouseEvent} [event] none hides the tooltip
 */
export function hover(view, event) {
	const { choice, sheet } = event ? probe(view, event) : {};
	const tooltip = byId("tooltip");
	if (choice?.mark !== view.hovered) view.set({ hovered: choice?.mark });
	tooltip.hidden = !sheet;
	if (!sheet || !event) return;
	tooltip.replaceChildren(...sheet);
	tooltip.style.left = "0";
	/** @type {(at: number, size: number, limit: number) => string} */
	const beside = (at, size, limit) => `${at + size + 30 > limit ? Math.max(at - size - 14, 0) : at + 14}px`;
	tooltip.style.top = beside(event.clientY, tooltip.offsetHeight, innerHeight);
	tooltip.style.left = beside(event.clientX, tooltip.offsetWidth, innerWidth);
}

/**
 * Over the labels, the wheel scrolls as usual.
 * @param {View} view
 * @param {WheelEvent} event
 */
function turnWheel(view, event) {
	const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
	const pane = paneAt(view, event.offsetX);
	event.preventDefault();
	if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
		view.pan((event.deltaX || event.deltaY) * pixels);
	else
		view.zoom(
			Math.exp(event.deltaY * pixels * (event.ctrlKey ? 0.01 : 0.002)),
			pane.time(event.offsetX) - pane.from + view.from,
		);
	hover(view);
}

/**
 * Measures, and shows figures if the panel does not yet.
 * @param {View} view
 * @param {number} one
 * @param {number} other
 */
export function measureAndShow(view, one, other) {
	view.measure(one, other);
	if (view.tab === "details") view.set({ tab: leadingTab(view.model) });
}

/**
 * What moving the pointer does after it went down there.
 * @param {View} view
 * @param {PointerEvent} down
 * @returns {(event: PointerEvent) => void}
 */
function dragAction(view, down) {
	const pane = paneAt(view, down.offsetX);
	const { from, to } = view;
	const scroller = byId("scroller");
	const { scrollTop } = scroller;
	if (down.offsetY < OVERVIEW_HEIGHT) {
		return ({ offsetX }) => {
			const middle = overviewOf(view).time(offsetX);
			view.show(middle - (to - from) / 2, middle + (to - from) / 2);
		};
	}
	if (down.shiftKey || down.offsetY < RULER_HEIGHT) {
		const start = pane.time(down.offsetX);
		return ({ offsetX }) =>
			measureAndShow(view, start, pane.time(Math.min(Math.max(offsetX, pane.left), pane.right)));
	}
	const { clientX, clientY } = down;
	return (event) => {
		const moved = (clientX - event.clientX) * pane.pixel;
		view.show(from + moved, to + moved);
		scroller.scrollTop = scrollTop + clientY - event.clientY;
	};
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {View} view
 */
export function watchPointer(canvas, view) {
	/** @type {{x: number, y: number, act: (event: PointerEvent) => void, moved: boolean} | undefined} */
	let drag;
	canvas.addEventListener("pointerdown", (event) => {
		if (event.button || event.offsetX < view.left) return;
		drag = {
			x: event.clientX,
			y: event.clientY,
			act: dragAction(view, event),
			moved: event.offsetY < OVERVIEW_HEIGHT,
		};
		if (drag.moved) drag.act(event);
		canvas.setPointerCapture(event.pointerId);
	});
	canvas.addEventListener("pointermove", (event) => {
		hover(view, drag ? undefined : event);
		canvas.style.cursor =
			event.offsetY < OVERVIEW_HEIGHT ? "pointer" : event.offsetY < RULER_HEIGHT ? "col-resize" : "";
		if (drag) drag.moved ||= Math.hypot(event.clientX - drag.x, event.clientY - drag.y) > CLICK_SLACK_PIXELS;
		if (drag?.moved) drag.act(event);
	});
	canvas.addEventListener("pointerup", (event) => {
		const { choice } = drag && !drag.moved ? probe(view, event) : {};
		if (choice) view.set({ choice, link: -1, tab: "details" });
		else if (drag && !drag.moved) view.set({ choice, range: undefined });
	});
	canvas.addEventListener("lostpointercapture", () => {
		drag = undefined;
	});
	canvas.addEventListener("pointerleave", () => hover(view));
	canvas.addEventListener("dblclick", () => view.choice?.mark && frameMark(view, view.choice.mark));
	canvas.addEventListener("wheel", (event) => turnWheel(view, event), { passive: false });
}
