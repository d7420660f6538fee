// Starts the page, and repaints it when the view changes.
import { readAddress, writeAddressSoon } from "./address.js";
import { watchControls } from "./controls.js";
import { button, byId, element, rebuild } from "./dom.js";
import { drawTimeline } from "./draw.js";
import { showFindings, showOpening } from "./findings.js";
import { formatMoment } from "./format.js";
import { showLabels } from "./labels.js";
import { RULER_HEIGHT, fixedHeight, layOut } from "./layout.js";
import { highest, overlap } from "./lists.js";
import { buildModel } from "./model.js";
import { showPanel } from "./panel.js";
import { watchPointer } from "./pointer.js";
import { updateSearch } from "./search.js";
import { View } from "./view.js";

const LABELS_WIDTH = 184;
/** In a wide window, the names may take this share. */
const LABELS_SHARE = 0.18;

/**
 * Says where the page has only buckets, and leads to the nearest part that it has in full.
 * @param {View} view
 */
function showStatus(view) {
	const {
		from,
		to,
		model: { bucketed, detailed, data },
	} = view;
	const status = byId("status");
	const step = (to - from) / 100;
	const summed = bucketed.some(([begin, end]) => overlap({ begin, end }, from, to));
	const openNearest = () => {
		const nearest = highest(detailed, ([begin, end]) => -Math.abs(begin + end - view.from - view.to));
		if (nearest) view.show(Math.max(nearest[0], data.from_ns) + 1, Math.min(nearest[1], data.to_ns) - 1);
	};
	status.textContent = [Math.max(from, data.from_ns), Math.min(to, data.to_ns)]
		.map((time) => formatMoment(time, step))
		.join(" to ");
	Object.assign(status.dataset, { from, to });
	rebuild(byId("resolution"), [summed], () =>
		!summed
			? []
			: [
					Object.assign(element("span", "", "Shaded parts are summed up."), {
						title: "report --time FROM,TO gives any shorter period in full",
					}),
					detailed.length > 0 && button("detail", "Go to full detail", openNearest, { className: "link" }),
				],
	);
}

/**
 * Lays the rows out, and scrolls to the one that is wanted.
 * @param {View} view
 */
function fitTimeline(view) {
	const scroller = byId("scroller");
	const { wanted, wantedOffset } = view;
	byId("extent").style.height = scroller.style.flexBasis = `${layOut(view)}px`;
	Object.assign(view, {
		width: scroller.clientWidth,
		height: scroller.clientHeight,
		wanted: undefined,
		wantedOffset: undefined,
	});
	view.left = Math.round(Math.min(Math.max(LABELS_WIDTH, LABELS_SHARE * view.width), view.width / 3));
	byId("stage").style.height = `${view.height}px`;
	if (wanted && view.rows.indexOf(wanted) >= view.fixedRows) {
		const least = wanted.top + wanted.height - view.height;
		const most = wanted.top - fixedHeight(view);
		const inSight = scroller.scrollTop >= least && scroller.scrollTop <= most;
		if (wantedOffset !== undefined) scroller.scrollTop = wanted.top + wantedOffset - RULER_HEIGHT;
		else if (!inSight) scroller.scrollTop = Math.min(most, (least + most) / 2);
	}
	view.scroll = scroller.scrollTop;
}

/** @param {Model} model */
function start(model) {
	const canvas = /** @type {HTMLCanvasElement} */ (byId("timeline"));
	const view = new View(model, askForRepaint);
	let asked = false;

	function askForRepaint() {
		if (!asked) requestAnimationFrame(repaint);
		asked = true;
	}

	function repaint() {
		asked = false;
		updateSearch(view);
		showFindings(view);
		showPanel(view);
		showStatus(view);
		fitTimeline(view);
		showLabels(view);
		drawTimeline(canvas, view);
		writeAddressSoon(view);
	}

	showOpening(model);
	byId("scroller").addEventListener("scroll", askForRepaint);
	new ResizeObserver(askForRepaint).observe(byId("scroller"));
	watchPointer(canvas, view);
	watchControls(view);
	readAddress(view, location.href);
	repaint();
	performance.mark("timeline painted");
}

start(await buildModel(JSON.parse(byId("data").textContent ?? "")));
