// The drawing operations that lanes, charts and the ruler share.

const COLOURS = [
	"panel",
	"shade",
	"line",
	"text",
	"dim",
	"accent",
	"good",
	"late",
	"bad",
	"guilty",
	"on-bar",
	"running",
	"runnable",
	"sleeping",
	"blocked",
	"stopped",
	"unknown",
];
export const HUES = 12;

/**
 * The same for one name on every row.
 * @param {string} name
 */
export function hueOfName(name) {
	let hash = 0;
	for (const letter of name.replace(/\d{3,}/g, "")) hash = (hash * 31 + letter.charCodeAt(0)) % 9973;
	return hash % HUES;
}

export class Brush {
	/**
	 * @param {CanvasRenderingContext2D} context
	 * @param {CSSStyleDeclaration} style holds the theme's colours
	 */
	constructor(context, style) {
		/** @param {string} name */
		const colour = (name) => style.getPropertyValue(`--${name}`).trim();
		this.context = context;
		this.font = style.fontFamily;
		this.palette = Array.from({ length: HUES }, (_, index) => colour(`hue${index}`));
		this.colours = Object.fromEntries(COLOURS.map((name) => [name, colour(name)]));
		context.textBaseline = "middle";
	}

	/** @param {number} index */
	hue(index) {
		return this.palette[index % HUES];
	}

	/**
	 * @param {string} colour
	 * @param {number} alpha
	 */
	use(colour, alpha = 1) {
		this.context.fillStyle = this.context.strokeStyle = colour;
		this.context.globalAlpha = alpha;
		return this.context;
	}

	/**
	 * @param {number} x
	 * @param {number} y
	 * @param {number} width
	 * @param {number} height
	 */
	box(x, y, width, height) {
		if (width < 6) return this.context.fillRect(x, y, width, height);
		this.context.beginPath();
		this.context.roundRect(x, y, width, height, 2);
		this.context.fill();
	}

	/**
	 * @param {string} words
	 * @param {{size?: number, weight?: number}} options
	 */
	widthOf(words, { size = 11, weight = 400 } = {}) {
		this.context.font = `${weight} ${size}px ${this.font}`;
		return this.context.measureText(words).width;
	}

	/**
	 * Writes in the colour in use. What does not fit is cut from the middle, as names differ at both ends.
	 * @param {string} words
	 * @param {number} x
	 * @param {number} y
	 * @param {{room?: number, size?: number, weight?: number, align?: CanvasTextAlign}} options
	 */
	write(words, x, y, { room = Infinity, align = "left", ...font } = {}) {
		const width = this.widthOf(words, font);
		const fitting = Math.floor((words.length * room) / width) - 2;
		if (width > room && fitting < 5) return;
		const tail = Math.floor(fitting / 3);
		this.context.textAlign = align;
		this.context.fillText(width > room ? `${words.slice(0, fitting - tail)}…${words.slice(-tail)}` : words, x, y);
	}

	/**
	 * @param {number} left
	 * @param {number} right
	 * @param {() => void} paint
	 * @param {number} top
	 */
	within(left, right, paint, top = 0) {
		if (right <= left) return;
		this.context.save();
		this.context.beginPath();
		this.context.rect(left, top, right - left, 1e5);
		this.context.clip();
		paint();
		this.context.restore();
	}

	/**
	 * Slanted lines, which say everywhere that something is inferred or unknown.
	 * @param {number} x
	 * @param {number} y
	 * @param {number} width
	 * @param {number} height
	 */
	hatch(x, y, width, height) {
		const context = this.use(this.colours.panel, 0.4);
		const left = Math.max(x, 0);
		const right = Math.min(x + width, context.canvas.width);
		this.within(left, right, () => {
			context.lineWidth = 2;
			context.beginPath();
			for (let at = left - height; at < right; at += 7) {
				context.moveTo(at, y + height);
				context.lineTo(at + height, y);
			}
			context.stroke();
		});
	}

	/**
	 * A number in a circle.
	 * @param {number} number
	 * @param {number} x
	 * @param {number} y
	 * @param {string} colour
	 */
	badge(number, x, y, colour) {
		const context = this.use(colour);
		context.beginPath();
		context.arc(x, y, 7.5, 0, 2 * Math.PI);
		context.fill();
		this.use(this.colours["on-bar"]);
		this.write(String(number), x, y + 0.5, { size: 10, weight: 700, align: "center" });
	}
}
