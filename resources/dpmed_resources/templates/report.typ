// Lays out the report that arrives as JSON. Strings are shown as they are, and never evaluated.
#let report = json(bytes(sys.inputs.report))
#let (accent, alarm, grey) = (rgb("#005a94"), rgb("#b3261e"), rgb("#4d555f"))

#set document(title: report.title, author: report.authors)
#set text(font: report.fonts, size: 10pt, lang: "en", region: "gb", fill: rgb("#1b1f24"))
#set par(leading: 0.6em, spacing: 0.95em)
#set page(
  width: report.paper.first() * 1mm,
  height: report.paper.last() * 1mm,
  margin: (x: (report.paper.first() - 170) / 2 * 1mm, top: 20mm, bottom: 20mm),
  header: text(8.5pt, alarm, weight: "bold", report.status),
  footer: context text(8pt, grey)[#report.footer #h(1fr) Page #counter(page).display("1 of 1", both: true)],
)
#show heading.where(level: 1): set text(13pt, accent)
#show heading.where(level: 1): set block(above: 1.5em, below: 0.8em)
#show heading.where(level: 2): set text(10.5pt)
#show heading.where(level: 2): set block(above: 1.3em, below: 0.7em)
// An equation such as χ = 1 stays on one line.
#show regex("[χδερθN] = [−0-9.,]+"): box

#let caption(words) = text(9.5pt, weight: "bold", words)

#let notes(item) = {
  set par(leading: 0.45em, spacing: 0.55em)
  for warning in item.warnings { par(text(8pt, alarm, weight: "bold", warning)) }
  par(text(8pt, grey, item.notes.join(" ", default: "")))
}

#let cells(row, columns) = if row.kind == "heading" {
  // As a header of its own, it is never left alone at the foot of a page, and is repeated on the next.
  (table.header(level: 2, table.cell(colspan: columns, align: left, fill: luma(243), strong(row.cells.first()))),)
} else {
  row.cells.map(cell => table.cell(breakable: false, if row.kind == "strong" { strong(cell) } else { cell }))
}

#let report-table(item) = block(breakable: not item.whole, above: 1.5em, below: 1.5em, {
  block(sticky: true, below: 0.6em, par(leading: 0.5em)[#caption(item.caption) #if item.arms != "" [\ #text(8.5pt, grey, item.arms)]])
  set text(8.5pt)
  // A very long name may break, rather than run into the next column.
  show regex("[A-Za-z0-9_.]{25,}"): word => word.text.clusters().chunks(6).map(part => box(part.join())).join()
  set par(leading: 0.45em)
  block(below: 0.7em, stroke: (bottom: 0.8pt), table(
    columns: item.shares.map(share => share * 1fr),
    align: item.numeric.map(numeric => if numeric { right } else { left }),
    stroke: none,
    inset: (x: 4pt, y: 3.4pt),
    table.header(
      table.hline(stroke: 0.8pt),
      ..item.header.map(title => table.cell(align: bottom, strong(title))),
      table.hline(stroke: 0.5pt),
    ),
    ..item.rows.map(row => cells(row, item.header.len())).flatten(),
  ))
  notes(item)
})

#let report-figure(item) = block(breakable: false, above: 1.5em, below: 1.5em, {
  block(below: 0.7em, image(bytes(item.svg), format: "svg", width: 100%, alt: item.caption))
  block(below: 0.6em, caption(item.caption))
  notes(item)
})

#let panel(colour, body) = block(width: 100%, inset: (x: 8pt, y: 7pt), spacing: 0.8em, fill: colour.lighten(94%), stroke: (left: 2pt + colour), body)

#let paragraph(item) = {
  let body = if item.lead == "" [#item.text] else [#strong(item.lead) #item.text]
  if item.kind == "heading" { heading(level: 2, body) }
  else if item.kind == "answer" { panel(accent, body) }
  else if item.kind == "warning" { panel(alarm, text(9pt, body)) }
  else if item.kind == "bullet" { list(body) }
  else if item.kind == "reference" { par(hanging-indent: 1.5em, text(8pt, body)) }
  else { par(body) }
}

#block(below: 0.9em, text(16pt, weight: "bold", report.title))
#if report.authors != "" { block(below: 0.7em, text(10.5pt, report.authors)) }
#text(9pt, grey, report.subtitle)

#if report.has_contents {
  set text(8.5pt)
  let rows = calc.ceil(report.sections.len() / 2)
  block(height: rows * 12pt, columns(2, gutter: 10mm, outline(title: none, depth: 1)))
}

#for section in report.sections {
  if section.new_page { pagebreak(weak: true) }
  heading(level: 1, section.title)
  for item in section.blocks {
    if item.kind == "table" { report-table(item) } else if item.kind == "figure" { report-figure(item) } else { paragraph(item) }
  }
}
