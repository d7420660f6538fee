// The drawing operations that lanes, charts and the ruler share.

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
		this.palette = colour("palette").split(",").map((entry) => entry.trim());
		this.colours = Object.fromEntries(
			["panel", "shade", "line", "text", "dim", "accent", "good", "late", "bad", "on-bar"]
				.map((name) => [name, colour(name)]));
		context.textBaseline = "middle";
	}

	/** @param {number} index */
	hue(index) {
		return this.palette[index % this.palette.length];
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
		this.context.roundRect(x, y, width, height, 3);
		this.context.fill();
	}

	/**
	 * Writes in the colour in use, cut to fit. Returns the width taken.
	 * @param {string} words
	 * @param {number} x
	 * @param {number} y
	 * @param {{room?: number, size?: number, weight?: number, align?: CanvasTextAlign}} options
	 */
	write(words, x, y, { room = Infinity, size = 11, weight = 400, align = "left" } = {}) {
		const { context } = this;
		context.font = `${weight} ${size}px ${this.font}`;
		context.textAlign = align;
		const width = context.measureText(words).width;
		const fitting = Math.floor(words.length * room / width) - 2;
		if (width > room && fitting < 3) return 0;
		context.fillText(width > room ? `${words.slice(0, fitting)}…` : words, x, y);
		return Math.min(width, room);
	}

	/**
	 * @param {number} left
	 * @param {number} right
	 * @param {() => void} paint
	 */
	within(left, right, paint) {
		if (right <= left) return;
		this.context.save();
		this.context.beginPath();
		this.context.rect(left, -1e6, right - left, 2e6);
		this.context.clip();
		paint();
		this.context.restore();
	}

	/**
	 * Slanted lines, which say everywhere that a figure is inferred and not measured.
	 * @param {number} x
	 * @param {number} y
	 * @param {number} width
	 * @param {number} height
	 */
	hatch(x, y, width, height) {
		const context = this.use(this.colours.panel, 0.35);
		const left = Math.max(x, 0), right = Math.min(x + width, context.canvas.clientWidth);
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
}
