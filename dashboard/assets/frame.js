// Joins the page around the views to the session: address, storage, menu, buttons, downloads, theme and connection.
export function render({model}) {
  const page = document.documentElement
  const session = model.document
  const closeMenus = (but) => document.querySelectorAll("nav details").forEach((menu) => { if (menu !== but) menu.open = false })
  const say = (text) => {
    const toast = document.getElementById("toast")
    toast.textContent = text
    setTimeout(() => { if (toast.textContent === text) toast.textContent = "" }, 8000)
  }

  let resumed = !page.dataset.resuming
  let tab = JSON.parse(model.tab_json)
  let {entries, opened} = tab

  // A frame may be denied storage. The app then works, but a reload keeps only the address.
  const keyOf = (name) => `${name} ${location.pathname}`
  const stored = (name) => { try { return sessionStorage[keyOf(name)] ?? "" } catch { return "" } }
  function store(name, text) {
    try {
      if (resumed) sessionStorage[keyOf(name)] = text
    } catch {
      if (name === "saved" && JSON.parse(text).fits.length) say("This browser does not keep your fits over a reload. Download them.")
    }
  }

  // The private part of a scenario goes in its entry's state, which no request, log or list of pages holds.
  function writeAddress() {
    const query = new URLSearchParams(tab.query)
    if (page.dataset.embed) query.set("embed", "1")
    if (page.dataset.theme === "dark" || page.dataset.themeGiven) query.set("theme", page.dataset.theme)
    try {
      history[entries < tab.entries ? "pushState" : "replaceState"]({private: tab.private}, "", `?${query}`)
      entries = tab.entries
    } catch {
      setTimeout(writeAddress, 2000)  // Safari refuses while a slider is dragged for long
    }
    for (const link of document.querySelectorAll("nav a")) {
      link.ariaCurrent = link.getAttribute("href") === `?view=${query.get("view")}` ? "page" : null
    }
  }

  function follow() {
    tab = JSON.parse(model.tab_json)
    if (!resumed && tab.opened === opened) return
    if (!resumed) {
      resumed = true
      store("saved", model.saved)
      show()
    }
    writeAddress()
    store("inputs", tab.inputs)
  }

  function show() {
    document.getElementById("first-paint")?.remove()
    page.dataset.ready = "1"
  }

  const open = (query, fragment, more) => model.send_msg({open: `${query}#${fragment}`, ...more})
  function openAddress(how, more) {
    const pasted = location.hash.includes("=")
    const fragment = pasted ? location.hash.slice(1) : history.state?.private ?? ""
    open(location.search, fragment, {how: history.state && !pasted ? how : "link", ...more})
  }

  function switchTheme() {
    page.dataset.theme = page.dataset.theme === "dark" ? "light" : "dark"
    try { localStorage.theme = page.dataset.theme } catch { /* the address keeps it */ }
    writeAddress()
    for (const view of Bokeh.index.all_views()) if (view.model.type === "Plot") view.request_repaint()
  }

  async function copyLink(scenario, message) {
    const link = `${location.origin}${location.pathname}?${scenario}`
    if (["localhost", "127.0.0.1", "[::1]"].includes(location.hostname)) message += ` Its address, ${location.hostname}, works only on this computer.`
    try {
      await navigator.clipboard.writeText(link)
      say(message)
    } catch {
      prompt(message.replace("The link is copied.", "Copy this link."), link)  // browsers keep the clipboard from plain http and from frames
    }
  }

  document.addEventListener("click", (event) => {
    if (!page.dataset.ready) return
    const find = (selector) => event.composedPath().find((node) => node.matches?.(selector))
    const link = find('a[href^="?"]')
    const action = find("[data-action]")?.dataset.action
    closeMenus(link ? null : find("nav details"))
    if (link && !(event.ctrlKey || event.metaKey || event.shiftKey || page.dataset.lost)) {
      event.preventDefault()
      open(link.getAttribute("href"), "", {push: true})
      scrollTo(0, 0)
    } else if (action === "theme") switchTheme()
    else if (action === "reload") location.reload()
    else if (action === "top") scrollTo(0, 0)
    else if (action === "warnings") dispatchEvent(new Event("show-warnings"))
    else if (action === "skip") {
      event.preventDefault()
      document.getElementById("main").focus()
    } else if (action) model.send_msg({action})
  })
  document.addEventListener("keydown", ({key}) => { if (key === "Escape") closeMenus() })
  addEventListener("popstate", () => { if (resumed) openAddress("back") })
  addEventListener("beforeunload", (event) => { if (tab.uploads && !page.dataset.lost) event.preventDefault() })
  addEventListener("pagehide", () => model.send_msg({leave: true}))

  model.on("tab_json", follow)
  model.on("saved", () => store("saved", model.saved))
  model.on("msg:custom", ({link, message, name, content}) => {
    if (link) return copyLink(link, message)
    if (message) return say(message)
    const href = URL.createObjectURL(new Blob([content]))
    Object.assign(document.createElement("a"), {href, download: name}).click()
    setTimeout(() => URL.revokeObjectURL(href), 60000)
  })
  session.on_event("connection_lost", () => { page.dataset.lost = "1" })
  follow()
  const ready = () => resumed ? show() : openAddress("reload", {stored: [stored("inputs"), stored("saved")]})
  session.is_idle ? ready() : session.idle.connect(ready)
}
