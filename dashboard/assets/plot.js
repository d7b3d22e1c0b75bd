// A chart as a Bokeh plot that is built in the browser from `charts/drawing.py`'s description, and updated in place.
const bk = Bokeh.Models
const FONT = "Roboto, Helvetica, Arial, sans-serif"  // Firefox falls back to a serif without the last
const TEXT = {x: "x", y: "y", text: "text", text_color: "colour", text_align: "align"}
const LETTERS = {text_baseline: "middle", text_font: {value: FONT}, text_font_size: {value: "12px"}}

// From back to front: each layer's glyph, the columns that it reads, and its fixed style.
const LAYERS = {
  boxes: [bk.Quad, {left: "left", right: "right", bottom: "bottom", top: "top", fill_color: "colour", fill_alpha: "opacity"}, {line_color: null}],
  bands: [bk.Patches, {xs: "x", ys: "y", fill_color: "colour"}, {line_color: null}],
  lines: [bk.MultiLine, {xs: "x", ys: "y", line_color: "colour", line_width: "width", line_dash: "dash"}, {line_join: "round"}],
  whiskers: [bk.Segment, {x0: "x0", x1: "x1", y0: "y0", y1: "y1", line_color: "colour"}, {line_width: 1.5}],
  points: [bk.Scatter, {x: "x", y: "y", marker: "marker", size: "size", line_color: "colour", fill_color: "colour", fill_alpha: "opacity"}, {line_width: 1.5}],
  notes: [bk.Text, TEXT, LETTERS],
  tags: [bk.Text, TEXT, {...LETTERS, text_font_style: "bold"}],
}

const mapValues = (object, change) => Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]))
const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer
const column = ({texts, numbers, paths}) => texts ?? paths?.map((path) => new Float32Array(bytes(path))) ?? new Float64Array(bytes(numbers))

// A point on the frame is drawn whole, and one beyond it not at all.
function inView({x, y, ...rest}, axes) {
  const within = (value, {span: [start, end]}) => Math.abs((value - start) / (end - start) - .5) < .500001
  return {x: x.map((value, i) => within(value, axes[0]) && within(y[i], axes[1]) ? value : NaN), y, ...rest}
}

const shapeOf = ({axes}) => JSON.stringify(axes.map(({log, hidden, ticks}) => [log, hidden, !ticks]))

function axisOf({log, hidden, ticks}) {
  const style = {
    visible: !hidden, minor_tick_line_color: null, axis_label_text_font_style: "normal",
    axis_label_text_font: FONT, major_label_text_font: FONT, major_label_text_font_size: "12px",
    ...(ticks && {ticker: new bk.FixedTicker()}),
  }
  return log ? new bk.LogAxis({formatter: new bk.PrintfTickFormatter({format: "%.3g"}), ...style}) : new bk.LinearAxis(style)
}

function rendererOf(name) {
  const [Glyph, read, style] = LAYERS[name]
  return new bk.GlyphRenderer({
    name, data_source: new bk.ColumnDataSource(), glyph: new Glyph({...mapValues(read, (field) => ({field})), ...style}),
    selection_glyph: null, nonselection_glyph: null, muted_glyph: null,
    level: ["tags", "points"].includes(name) ? "overlay" : "glyph",  // only an overlay may pass the frame
  })
}

class LivePlot {
  constructor(chart) {
    const named = (...names) => this.renderers.filter(({name}) => names.includes(name))
    const [x_scale, y_scale] = chart.axes.map(({log}) => log ? new bk.LogScale() : new bk.LinearScale())
    this.shape = shapeOf(chart)
    this.axes = chart.axes.map(axisOf)
    this.renderers = Object.keys(LAYERS).filter((name) => name in chart.layers).map(rendererOf)
    for (const {glyph} of named("bands")) glyph.fill_alpha = {value: chart.band_opacity}
    this.shading = new bk.BoxAnnotation({line_color: null, level: "underlay"})
    this.hover = new bk.HoverTool({renderers: named("lines", "points"), line_policy: "nearest", formatters: {$snap_x: "printf", $snap_y: "printf"}})
    const grids = chart.axes.map(({hidden, ticks}, dimension) => new bk.Grid({dimension, axis: this.axes[dimension], visible: !(hidden || ticks)}))
    this.figure = new bk.Plot({
      x_range: new bk.Range1d(), y_range: new bk.Range1d(), x_scale, y_scale,
      below: [this.axes[0]], left: [this.axes[1]], center: [...grids, this.shading], renderers: this.renderers,
      toolbar: new bk.Toolbar({tools: [this.hover, new bk.HoverTool({renderers: named("boxes"), tooltips: "@label"})]}),
      toolbar_location: null, context_menu: null, title: null, sizing_mode: "stretch_width", min_border_top: 10,
      background_fill_color: null, border_fill_color: null, outline_line_color: null,
    })
    this.update(chart)
  }

  suits(chart) {
    return shapeOf(chart) === this.shape && Object.keys(chart.layers).every((layer) => this.renderers.some(({name}) => name === layer))
  }

  // The size goes first: it repaints the plot, which fails for data that has just changed.
  update({axes, size, shading, tooltips, layers}) {
    this.figure.setv(size)
    axes.forEach(({span: [start, end], label, ticks}, side) => {
      [this.figure.x_range, this.figure.y_range][side].setv({start, end})
      this.axes[side].axis_label = label
      if (!ticks) return
      this.axes[side].ticker.ticks = ticks.map(([at]) => at)
      this.axes[side].major_label_overrides = new Map(ticks)
    })
    this.shading.setv(shading)
    this.hover.tooltips = tooltips
    for (const {name, data_source} of this.renderers) {
      const data = name in layers ? mapValues(layers[name], column) : mapValues(data_source.data, () => [])
      data_source.data = name === "points" ? inView(data, axes) : data
    }
  }
}

// The place of one chart. It has its height at once, and its plot when `draw` gets to it.
class Frame {
  // Bokeh clears its canvas half a pixel in, so the first column can keep a trace of an earlier paint.
  element = Object.assign(document.createElement("div"), {style: "clip-path: inset(-100vh -100vw -100vh 1px)"})

  want(text) {
    if (text === this.text) return
    this.chart = JSON.parse(this.text = text)
    this.element.style.height = `${this.chart.size.height}px`
    this.element.ariaBusy = "true"
  }

  async draw() {
    const {chart} = this
    if (this.plot?.suits(chart)) {
      this.plot.update(chart)
    } else {
      const plot = new LivePlot(chart)
      const view = await Bokeh.require("core/build_views").build_view(plot.figure, {parent: null})
      this.clear()
      Object.assign(this, {plot, view})
      view.build(this.element)
      Bokeh.index.add(view)
    }
    await this.view.ready
    if (chart === this.chart) this.element.ariaBusy = null
  }

  clear() {
    if (!this.view) return
    Bokeh.index.delete(this.view)
    this.view.remove()
    this.plot = this.view = null
  }
}

// A sheet's charts. They are drawn one at a time from the top, so that the controls answer meanwhile.
class Charts {
  frames = []

  show(texts) {
    for (const frame of this.frames.splice(texts.length)) frame.clear()
    texts.forEach((text, index) => (this.frames[index] ??= new Frame()).want(text))
    this.drawing ??= this.drawAll().finally(() => { this.drawing = null })
  }

  async drawAll() {
    await null  // the sheet first puts the frames in place
    for (let frame; frame = this.frames.find(({element}) => element.ariaBusy);) {
      const isNew = !frame.plot
      await frame.draw().catch((error) => {  // the last chart must not pass for this one
        frame.clear()
        frame.element.ariaBusy = null
        reportError(error)
      })
      if (!this.frames.includes(frame)) frame.clear()
      if (isNew) await new Promise((resolve) => setTimeout(resolve))
    }
  }
}

