// These are patches of the private view in which Panel 1.12 shows a table of Tabulator 6.7.1.
const table_view = Bokeh.Panel.DataTabulator.prototype.default_view.prototype
if (!table_view.catches_up) {
  const {init_callbacks, after_resize, setData} = table_view
  table_view.catches_up = true
  // A slider often leaves the open page as it is, and drawing it again would add to the wait.
  const as_text = rows => JSON.stringify(rows, (_, value) => typeof value == "number" ? `${value}` : value)
  table_view.setData = function () {
    const is_same = this.can_update_in_place && as_text(this.getData()) == as_text(this.tabulator.getData())
    return is_same ? Promise.resolve() : setData.call(this)
  }
  // Tabulator turns a width in percent into pixels once, so it would not follow the window.
  table_view.after_resize = function () {
    if (this.tabulator?.initialized && this.fitted_width != this.el.clientWidth) {
      this.fitted_width = this.el.clientWidth
      for (const column of this.tabulator.getColumns()) {
        const {width} = column.getDefinition()
        if (String(width).endsWith("%")) column.setWidth(width)
      }
    }
    after_resize.call(this)
  }
  // While a table is being built, Panel passes on new or newly hidden columns, which break it.
  // They are held back until it is built.
  table_view.init_callbacks = function () {
    const {tabulator, model} = this, {columns, hidden_columns} = model
    tabulator.setColumns = tabulator.columnManager.redraw = () => {}
    // Tabulator's own way to scroll to a row draws all rows again, even where they all fit.
    tabulator.scrollToRow = async index => requestAnimationFrame(() => {
      const holder = tabulator.rowManager.element, row = tabulator.rowManager.findRow(index)
      if (row && holder.scrollHeight > holder.clientHeight) {
        holder.scrollTop = row.getElement().offsetTop - holder.clientHeight / 2
      }
    })
    // This comes before Panel's own callback, which brings the rows up to date.
    tabulator.on("tableBuilt", () => {
      delete tabulator.setColumns
      delete tabulator.columnManager.redraw
      if (model.columns !== columns) model.properties.columns.change.emit()
      if (model.hidden_columns !== hidden_columns) model.properties.hidden_columns.change.emit()
    })
    // Tabulator builds a moment after it is made, and would do so for a view that is gone by then.
    tabulator.on("tableDestroyed", () => {
      tabulator._create = () => {}
      tabulator.off("tableBuilt")
    })
    // Panel sends a clicked row's position, where another row may be by the time that it arrives.
    // The id goes through the table's note instead. The model's tag names the column of ids.
    tabulator.on("rowClick", (_event, row) => {
      const note = [...this.parent.views.all_views()].find(view => view.model.tags?.includes("note"))
      note?.model_proxy.send_msg(String(row.getData()[model.tags[0]]))
    })
    init_callbacks.call(this)
  }
}
