// Starts the page, and repaints it when the view changes.
import { watchControls } from "./controls.js";
import { describeMark } from "./details.js";
import { byId } from "./dom.js";
import { drawTimeline } from "./draw.js";
import { formatCount, formatDuration, formatMoment } from "./format.js";
import { layOut } from "./layout.js";
import { buildModel, overlap } from "./model.js";
import { watchPointer } from "./pointer.js";
import { describeRange } from "./range.js";
import { showSummary } from "./summary.js";
import { View } from "./view.js";

/** @param {View} view */
function showStatus({ from, to, model, matches }) {
	/** @param {Stretch[]} stretches */
	const inSight = (stretches) => stretches.some(([begin, end]) => overlap({ begin, end }, from, to));
	const resolution = [inSight(model.detailed) && "full detail", inSight(model.bucketed) && "buckets"];
	const status = byId("status"), step = (to - from) / 100;
	status.textContent = `${formatMoment(Math.max(from, model.data.from_ns), step)} to ` +
		`${formatMoment(Math.min(to, model.data.to_ns), step)} · ${resolution.filter(Boolean).join(" and ")}`;
	status.title = `${formatDuration(to - from)} in sight`;
	Object.assign(status.dataset, { from, to });
	byId("matches").textContent =
		matches ? `${formatCount(matches.size)} found${model.bucketed.length ? " in the detailed parts" : ""}` : "";
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {View} view
 */
function fitCanvas(canvas, view) {
	const scroller = byId("scroller");
	view.width = scroller.clientWidth;
	view.height = scroller.clientHeight;
	view.left = Math.min(160, Math.round(view.width / 4));
	view.scroll = scroller.scrollTop;
	canvas.style.height = `${view.height}px`;
}

/** @param {PageData} data */
function start(data) {
	const canvas = /** @type {HTMLCanvasElement} */ (byId("timeline"));
	const model = buildModel(data), view = new View(model, askForRepaint);
	let asked = false;
	/** @type {Mark | Stretch | undefined} */
	let inspected;

	function askForRepaint() {
		if (!asked) requestAnimationFrame(repaint);
		asked = true;
	}

	function repaint() {
		const { range, pinned } = view;
		asked = false;
		if (inspected !== (range ?? pinned)) {
			const sheet = range ? describeRange(model, range) : pinned && describeMark(pinned);
			byId("inspector").replaceChildren(...sheet ?? []);
		}
		inspected = range ?? pinned;
		fitCanvas(canvas, view);
		drawTimeline(canvas, view);
		showStatus(view);
	}

	layOut(model);
	showSummary(data);
	byId("extent").style.height = `${model.height}px`;
	byId("scroller").addEventListener("scroll", askForRepaint);
	new ResizeObserver(askForRepaint).observe(byId("scroller"));
	fitCanvas(canvas, view);
	watchPointer(canvas, view);
	watchControls(view);
	repaint();
	performance.mark("timeline painted");
}

start(JSON.parse(byId("data").textContent ?? ""));
