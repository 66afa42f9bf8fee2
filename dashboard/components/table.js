// While Tabulator 6.4.0 is building a table, Panel 1.9.6 drops the rows that reach it, and passes
// on new columns, which break it. This patch of Panel's private view holds the columns back, and
// replays both changes once the table is built.
const table_view = Bokeh.Panel.DataTabulator.prototype.default_view.prototype
if (!table_view.catches_up) {
  const {init_callbacks} = table_view
  table_view.catches_up = true
  table_view.init_callbacks = function () {
    init_callbacks.call(this)
    const {tabulator, model} = this, {columns} = model, {data} = model.source
    tabulator.setColumns = () => {}
    tabulator.on("tableBuilt", () => {
      delete tabulator.setColumns
      if (model.columns !== columns) model.properties.columns.change.emit()
      if (model.source.data !== data) model.source.properties.data.change.emit()
    })
  }
}
