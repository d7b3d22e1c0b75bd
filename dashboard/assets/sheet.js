// Follows plot.js, which gives `Charts`.
const FORMS = ["tight", "tighter", "stacked"]  // of a table that is too wide, in the order in which they are tried

export function render({model, el}) {
  const readyMade = model.get_child("plots")
  const charts = new Charts()
  el.innerHTML = '<div class="sheet"></div><div hidden></div>'
  const [sheet, waiting] = el.children
  let pressed = false  // a button that is replaced under the pointer would lose its click

  function fill(element, html) {
    if (element.html === html) return
    const open = element.querySelector("details")?.open
    const focused = element.getRootNode().activeElement?.dataset.action
    element.innerHTML = element.html = html
    const answer = element.querySelector(".answer")
    if (answer) answer.innerHTML = answer.innerHTML.replaceAll("\n", "\n<i></i>")  // parts its paragraphs
    if (open) element.querySelector("details")?.setAttribute("open", "")
    if (focused) element.querySelector(`[data-action="${CSS.escape(focused)}"]`)?.focus({preventScroll: true})
  }

  // A table that is too wide wraps its cells, or else stacks each row, so that no column is out of sight.
  function fitTables() {
    for (const box of sheet.querySelectorAll(".scroll")) {
      if (!box.clientWidth || box.fitted === box.clientWidth) continue
      box.classList.remove(...FORMS)
      for (const form of FORMS) if (box.scrollWidth > box.clientWidth + 1) box.classList.add(form)
      box.fitted = box.clientWidth
      if (!box.matches(".stacked")) continue
      const headings = box.querySelector("thead tr").cells
      for (const cell of box.querySelectorAll("td")) cell.dataset.heading = headings[cell.cellIndex].textContent
      for (const name of box.querySelectorAll("tbody th")) if (!/\p{L}/u.test(name.textContent)) name.dataset.heading = headings[0].textContent
    }
  }

  // Where the controls lie below this sheet, a change of its height must not move the one in use.
  function keepingPlace(change) {
    let used = document.activeElement
    while (used?.shadowRoot?.activeElement) used = used.shadowRoot.activeElement
    const top = () => used.getBoundingClientRect().top
    const before = used?.matches("input, [role=combobox]") ? top() : null
    change()
    if (before !== null && Math.abs(top() - before) >= 1) scrollBy(0, top() - before)
  }

  function draw() {
    if (pressed) return
    const moving = JSON.parse(model.moving)
    const sections = Object.assign([...model.sections], moving[0])
    charts.show(Object.assign([...model.charts], moving[1]))
    const plots = model.charts.length ? charts.frames.map(({element}) => element) : readyMade
    while (sheet.children.length > sections.length) sheet.lastChild.remove()
    while (sheet.children.length < sections.length) {
      sheet.insertAdjacentHTML("beforeend", "<section><div></div><div></div><div></div></section>")
    }
    let pairEnd = -1
    sections.forEach(([width, above, index, below], position) => {
      const section = sheet.children[position]
      const [top, slot, bottom] = section.children
      section.className = width
      // Two charts side by side stand level, however their keys wrap.
      if (width && position > pairEnd && sections[position + 1]?.[0]) pairEnd = position + 1
      section.classList.toggle("level", position <= pairEnd && sections[pairEnd - 1][2] >= 0 && sections[pairEnd][2] >= 0)
      fill(top, above)
      fill(bottom, below)
      if (slot.firstChild != plots[index]) slot.replaceChildren(plots[index] ?? "")
      slot.role = index < 0 ? null : "img"
      slot.ariaLabel = index < 0 ? null : `Chart: ${top.querySelector("h2").textContent}`
    })
    // A plot that no section holds is rendered only if it has a parent.
    waiting.append(...readyMade.filter((plot) => !el.contains(plot)))
    sheet.classList.toggle("stale", model.stale)
    sheet.ariaLive = sheet.querySelector("h1") ? "polite" : null
    requestAnimationFrame(fitTables)
  }

  sheet.addEventListener("pointerdown", ({target}) => {
    if (!(pressed = target.matches("button"))) return
    const release = new AbortController()
    for (const end of ["pointerup", "pointercancel"]) {
      addEventListener(end, () => setTimeout(() => { release.abort(); pressed = false; draw() }), release)
    }
  })
  sheet.addEventListener("toggle", fitTables, true)
  new ResizeObserver(() => requestAnimationFrame(fitTables)).observe(sheet)
  addEventListener("show-warnings", () => sheet.querySelector(".warnings")?.focus())
  // Ctrl+P prints a report's handout, if it has one, in place of the page.
  addEventListener("beforeprint", () => {
    const handout = sheet.isConnected && sheet.querySelector("template.for-print")
    if (!handout) return
    const printed = document.body.appendChild(handout.content.firstElementChild.cloneNode(true))
    addEventListener("afterprint", () => printed.remove(), {once: true})
  })
  // One message changes several of these, and they are drawn together.
  let due = false
  model.on(["sections", "charts", "moving", "stale"], () => {
    if (!due) queueMicrotask(() => { due = false; sheet.querySelector("h1") ? keepingPlace(draw) : draw() })
    due = true
  })
  model.on("remove", () => charts.show([]))
  draw()
}
