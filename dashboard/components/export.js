// Saves the plot whose toolbar holds this action. A copy is drawn as SVG, dark on white.
// The copy is made and drawn by internal modules of BokehJS 3.10, reached through `Bokeh.require`.
export default async ({kind}, action) => {
  const shown = [...Bokeh.index.all_views()].find(view => view.model.toolbar?.tools?.includes(action))
  const views = [...Bokeh.index.all_views()]
  const is_simulated = views.some(view => view.model.data?.html?.includes?.('class="tag simulated"'))
    || shown.el.closest("section")?.querySelector(".simulated")
  // A report has marked its titles already.
  const is_shuffled = views.some(view => view.model.data?.html?.includes?.("data-shuffled>"))
  const width = shown.bbox.width + 10, height = shown.bbox.height + 24
  const {Serializer, Deserializer} = {
    ...Bokeh.require("core/serialization/serializer"), ...Bokeh.require("core/serialization/deserializer"),
  }
  const encoded = JSON.parse(JSON.stringify(new Serializer({binary: false}).encode(shown.model)))
  const plot = new Deserializer(Bokeh.require("base").default_resolver).decode(encoded)
  plot.setv({
    output_backend: "svg", sizing_mode: "fixed", width, height, toolbar_location: null, styles: {},
    min_border_right: Math.max(plot.min_border_right, 16), min_border_top: 26, min_border_bottom: 10,
    background_fill_color: "white", border_fill_color: "white", background_fill_alpha: 1, border_fill_alpha: 1,
  })
  for (const model of plot.references()) {
    for (const {attr} of model) {
      if (/^(Title|ColorBar|Legend|.*Axis)$/.test(model.type)) {
        if (/(text|tick_line|axis_line)_color$/.test(attr) && model[attr]) model[attr] = "#222"
        if (/(major_tick|axis)_line_alpha$/.test(attr)) model[attr] = 1
        if (attr == "background_fill_color") model[attr] = null
      }
      if (attr.endsWith("text_font")) model[attr] = "Helvetica, Arial, sans-serif"
    }
  }
  if (is_shuffled) plot.title.text = `SHUFFLED · ${plot.title.text}`
  for (const axis of ["x_range", "y_range"]) {
    plot[axis].setv({start: shown.model[axis].start, end: shown.model[axis].end})
  }
  if (is_simulated) {
    const look = {align: "right", text_font_size: "9px", text_font_style: "normal", text_color: "#666", standoff: 0}
    plot.add_layout(new plot.title.constructor({text: "Simulated data", ...look}), "below")
  }
  const stage = document.body.appendChild(document.createElement("div"))
  stage.style.cssText = "position: fixed; left: -9999px; top: 0"
  const view = await Bokeh.require("core/build_views").build_view(plot, {parent: null})
  view.build(stage)
  await view.ready
  await new Promise(done => setTimeout(done, 200))
  // Bokeh 3.10 writes each text a second time, as an invisible outline, which hinders editing.
  const drawn = await (await view.export("svg").to_blob()).text()
  const outlines = /<text fill="none"[^>]* stroke-opacity="0"[^>]*>[^<]*<\/text>/g
  let blob = new Blob([drawn.replace(outlines, "")], {type: "image/svg+xml"})
  view.remove()
  stage.remove()
  if (kind == "png") {
    const scale = 4, image = new Image(), canvas = new OffscreenCanvas(scale * width, scale * height)
    image.src = URL.createObjectURL(blob)
    await image.decode()
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height)
    URL.revokeObjectURL(image.src)
    blob = await canvas.convertToBlob()
  }
  const name = plot.title.text.match(/[\p{L}\p{N}]+/gu).join("_").slice(0, 100)
  const href = URL.createObjectURL(blob)
  Object.assign(document.createElement("a"), {href, download: `${name}.${kind}`}).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}
