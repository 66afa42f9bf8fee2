// Keeps the work in this tab's own storage, the settings in its address, and the tab connected.
export function render({model, view}) {
  const banner = document.createElement("div")
  const warn = text => Object.assign(banner, {className: text && "toast", textContent: text})
  const query = () => location.search.slice(1)
  function keep() {
    try {
      sessionStorage.setItem(model.storage_key, model.work)
      warn("")
    } catch {
      warn("This tab has no room for your work, so a reload would lose it. Download it under Save.")
    }
  }
  model.on("work", keep)

  // An entry of the history that has a `page` was written here, so it is not somebody's link.
  model.on("msg:custom", ({page, query, is_step}) => {
    const entry = history.state?.page
    if (is_step) history.pushState({page}, "", `?${query}`)
    // Otherwise, an address for another page was on its way when Back was pressed.
    else if ((entry ?? page) === page) history.replaceState({page}, "", `?${query}`)
  })
  addEventListener("popstate", () => model.send_msg({query: query()}), {signal: view.abort_signal})

  view.model.document.on_event("connection_lost", () => {
    warn("The connection dropped. Your settings are kept, and this page reloads when regulens answers. After a restart, open its new address once, in any tab, and give your uploads again.")
    const retry = () => fetch(location.href).then(answer => answer.ok && location.reload(), () => {})
    setTimeout(retry, 500)
    setInterval(retry, 4000)
  })
  const work = sessionStorage.getItem(model.storage_key) ?? ""
  model.send_msg({work, query: query(), is_link: !(work && history.state?.page)})
  return banner
}
