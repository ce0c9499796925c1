// The layout of each block of app/reports/document.py. blocks.html is its twin for the screen.
#let report = json(bytes(sys.inputs.report))

#let ink = rgb("#17262b")
#let muted = rgb("#526369")
#let rule = rgb("#c5d0d2")
#let accent = rgb("#0e5f68")
#let tones = (warning: (rgb("#784c00"), rgb("#fdf3dc")), danger: (rgb("#a3271f"), rgb("#fcecea")))
#let small = 0.86em

#let picture(figure, ..size) = image(bytes(figure.svg), format: "svg", alt: figure.description, ..size)
#let boards = report.boards.pairs().map(((name, figure)) => (name, picture(figure, width: 100%))).to-dict()

#let right-to-left = regex("^\P{L}*[\p{Arabic}\p{Hebrew}]")
#let long-word = regex("[^\s\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{20,}")

// A user's text keeps each line's own direction. A word stays whole, so that it can be searched
// and copied. Only one that is wider than its column may break, at boxes that hold no character.
#let typed(words) = {
  let isolated(line) = if right-to-left in line { "\u{2067}" + line + "\u{2069}" } else { line }
  let lines = words.split("\n").map(isolated).join("\n")
  if long-word not in words { return lines }
  layout(column => {
    let pieces = ()
    let at = 0
    for found in lines.matches(long-word).filter(found => measure(found.text).width > column.width) {
      pieces += (lines.slice(at, found.start), ..found.text.clusters().intersperse(box()))
      at = found.end
    }
    [#(pieces + (lines.slice(at),)).join()]
  })
}

#let remark(words) = text(size: small, fill: muted, words)

#let captioned(board, caption, across, tone: none) = box(
  width: 99.9% / across,
  inset: (x: 4pt, y: 3pt),
  radius: 3pt,
  ..if tone != none { (fill: tone.last(), stroke: 0.9pt + tone.first()) },
  {
    set text(size: 7.5pt, fill: if tone == none { muted } else { tone.first() })
    stack(spacing: 3pt, boards.at(board), align(center, caption))
  },
)

#let layouts = (
  paragraph: it => block(typed(it.text)),
  remark: it => block(above: 0.9em, remark(typed(it.text))),
  conclusion: it => for words in it.paragraphs { block(typed(words)) },

  typed: it => for line in it.text.split("\n").filter(line => line.trim() != "") {
    set text(dir: if right-to-left in line { rtl } else { ltr })
    block(width: 100%, spacing: 0.7em, typed(line))
  },

  terms: it => grid(
    columns: (if it.in_letters { auto } else { 24% }, 1fr),
    column-gutter: 1em,
    row-gutter: if it.in_letters { 0.6em } else { 0.9em },
    ..it.entries.map(((term, meaning)) => (
      text(weight: 600, fill: if it.warning { tones.warning.first() } else { ink }, term),
      typed(meaning),
    )).flatten(),
  ),

  reporttable: it => table(
    columns: (auto,) * (it.columns.len() - 1) + (1fr,),
    stroke: (_, y) => (bottom: 0.5pt + if y == 0 { muted } else { rule }),
    inset: (left: 0pt, right: 1.3em, y: 0.33em),
    // In a table of many columns, the headings take two lines and leave room for the last column.
    table.header(..it.columns.map(name => table.cell(
      align: bottom,
      remark(if it.columns.len() > 6 { name.replace(regex(" ([^ ]+)$"), found => "\n" + found.captures.first()) } else { name }),
    ))),
    ..it.rows.flatten(),
  ),

  chart: it => block(breakable: false, grid(
    columns: (28em, 1fr),
    column-gutter: 2.5em,
    align: horizon,
    picture(it.figure, width: 100%),
    remark(it.caption),
  )),

  cards: it => grid(
    columns: (1fr,) * 4,
    gutter: 3mm,
    ..it.cards.map(card => block(
      inset: 6pt,
      radius: 3pt,
      stroke: if card.tried { 1.1pt + ink } else { 0.5pt + rule },
      {
        set align(center)
        grid(
          columns: (1fr, 1fr),
          column-gutter: 9pt,
          row-gutter: 3pt,
          boards.at(card.start), boards.at(card.goal), remark(report.labels.start), remark(report.labels.goal),
        )
        block(above: 6pt, text(size: small, card.caption))
      },
    )),
  ),

  map: it => {
    let entry(sample) = box(box(baseline: 22%, picture(sample, height: 9pt)) + h(2pt) + remark(sample.description))
    par(it.map.legend.map(entry).join(h(0.8em, weak: true)))
    let (columns, width) = if it.map.panels.len() == 1 { (1, 130mm) } else { (2, 83mm) }
    grid(columns: (1fr,) * columns, row-gutter: 2mm, ..it.map.panels.map(picture.with(width: width)))
  },

  strip: (it, across: 10) => block(above: 7pt, below: 0pt, breakable: it.steps.len() > 40, {
    block(sticky: true, below: 3pt, width: 100%, inset: (top: 6pt), stroke: (top: 0.5pt + rule), {
      text(weight: 600, it.title)
      h(0.8em)
      it.outcome
      if across == 10 { h(1fr) } else { linebreak() }
      box(remark(it.details))
    })
    set par(leading: 2pt)
    captioned(it.goal, report.labels.goal, across, tone: (accent, white))
    for step in it.steps {
      captioned(step.board, step.caption, across, tone: if step.first_error { tones.danger })
    }
  }),
)
