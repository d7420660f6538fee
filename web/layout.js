// Gives each row its height and each mark its lane, in CSS pixels.

export const RULER_HEIGHT = 30;
export const ROW_PADDING = 4;
export const LEGEND_HEIGHT = 18;
const CHART_HEIGHT = 66;
const MAX_LANES = 8;

/**
 * Marks that overlap get lanes of their own; one inside another lands below it.
 * @param {Mark[]} marks
 */
function assignLanes(marks) {
	/** @type {number[]} */
	const ends = [];
	for (const mark of marks) {
		const free = ends.findIndex((end) => end <= mark.begin);
		mark.lane = free >= 0 ? free : Math.min(ends.length, MAX_LANES - 1);
		ends[mark.lane] = mark.end;
	}
	return Math.max(ends.length, 1);
}

/** @param {Row} row */
function measureRow(row) {
	if (row.kind === "chart") return CHART_HEIGHT;
	const frames = row.track.kind === "frames";
	row.lanes = frames ? 1 : assignLanes(row.marks.items);
	row.laneHeight = row.kind === "queue" ? 5 : row.kind === "phases" ? 16 : frames ? 30 : 22;
	const lanes = row.lanes * row.laneHeight;
	return row.kind === "marks" ? lanes + 2 * ROW_PADDING : Math.max(lanes + ROW_PADDING, 13);
}

/** @param {Model} model */
export function layOut(model) {
	model.height = RULER_HEIGHT;
	for (const row of model.rows) {
		row.top = model.height;
		row.height = measureRow(row);
		model.height += row.height;
	}
}

/** @param {Mark} mark */
export function markTop({ row, lane }) {
	return row.top + (row.kind === "marks" ? ROW_PADDING : 1) + lane * row.laneHeight;
}
