// A column of Panel 1.12 listens for new children only once it has built its first ones, so a change
// that comes meanwhile is never shown. This patch of its private view has it catch up.
const column_view = Bokeh.Panel.Column.prototype.default_view.prototype
const {lazy_initialize} = column_view
column_view.lazy_initialize = async function () {
  let built = this.model.children
  await lazy_initialize.call(this)
  while (built !== this.model.children) {
    built = this.model.children
    await this.build_child_views()
  }
}
