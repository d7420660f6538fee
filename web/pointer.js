// The mouse and touch: hover, click, drag and wheel.
import { probe } from "./details.js";
import { byId } from "./dom.js";
import { RULER_HEIGHT } from "./layout.js";
import { frameMark } from "./navigation.js";
/** @import { View } from "./view.js" */

const CLICK_SLACK_PIXELS = 3;

/**
 * @param {View} view
 * @param {MouseEvent} [event] none hides the tooltip
 */
function hover(view, event) {
	const { mark, sheet } = event ? probe(view, event.offsetX, event.offsetY) : {};
	const tooltip = byId("tooltip");
	if (mark !== view.hovered) view.changed();
	view.hovered = mark;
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
	if (event.offsetX < view.left) return;
	const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
	event.preventDefault();
	if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
		view.pan((event.deltaX || event.deltaY) * pixels);
	else
		view.zoom(Math.exp(event.deltaY * pixels * (event.ctrlKey ? 0.01 : 0.002)), view.time(event.offsetX));
	hover(view);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {View} view
 */
export function watchPointer(canvas, view) {
	/** @type {{x: number, time: number, measures: boolean, moved: boolean} | undefined} */
	let drag;
	canvas.addEventListener("pointerdown", (event) => {
		if (event.button || event.offsetX < view.left) return;
		const measures = event.shiftKey || event.offsetY < RULER_HEIGHT;
		drag = { x: event.offsetX, time: view.time(event.offsetX), measures, moved: false };
		canvas.setPointerCapture(event.pointerId);
	});
	canvas.addEventListener("pointermove", (event) => {
		hover(view, drag ? undefined : event);
		if (!drag) return;
		drag.moved ||= Math.abs(event.offsetX - drag.x) > CLICK_SLACK_PIXELS;
		const time = view.time(event.offsetX);
		if (!drag.moved || time === drag.time) return;
		if (drag.measures) view.measure(drag.time, Math.min(Math.max(time, view.from), view.to));
		else view.pan((drag.time - time) / view.pixel);
	});
	canvas.addEventListener("pointerup", (event) => {
		if (drag && !drag.moved) view.pin(probe(view, event.offsetX, event.offsetY).mark);
	});
	canvas.addEventListener("lostpointercapture", () => { drag = undefined; });
	canvas.addEventListener("pointerleave", () => hover(view));
	canvas.addEventListener("dblclick", () => view.pinned && frameMark(view, view.pinned));
	canvas.addEventListener("wheel", (event) => turnWheel(view, event), { passive: false });
}
