// The frame of the PDF. Every word comes from app/reports as data, and is never evaluated.
#import "blocks.typ": *

#set document(title: report.title, author: "Towerpath")
#set text(font: "Noto Sans", size: 9pt, fill: ink, lang: "en", number-width: "tabular")
#set par(leading: 0.58em, spacing: 1.1em)
#show heading: set text(size: 10.5pt, weight: 600, fill: accent)
#show heading: set block(above: 1.5em, below: 0.75em)

#let stamps = report.notices.map(notice => text(fill: tones.at(notice.tone).first(), weight: 700, upper(notice.title)))

#set page(
  paper: report.paper,
  margin: (x: 18mm, top: 17mm, bottom: 17mm),
  header: context if here().page() > 1 {
    set text(size: small, fill: muted)
    grid(columns: (1fr, auto), gutter: 1em, typed(report.patient), stamps.join(" · "))
  },
  footer: context {
    set text(size: small, fill: muted)
    report.reference
    h(1fr)
    [Page #counter(page).display("1 of 1", both: true)]
    if report.footnote != none { linebreak(); report.footnote }
  },
)

#let section(part) = {
  heading(part.title)
  if part.key == "preparation" {
    grid(columns: (1fr, 1fr), column-gutter: 6mm, row-gutter: 7pt, ..part.blocks.map(layouts.strip.with(across: 5)))
  } else if part.key == "trails" {
    // The heading and the key stay with the first trail.
    let (key, ..strips) = part.blocks
    block(sticky: true, (layouts.remark)(key))
    strips.map(layouts.strip).join()
  } else {
    for block in part.blocks { layouts.at(block.kind)(block) }
  }
}

#grid(
  columns: (auto, 1fr),
  gutter: 2em,
  align: (bottom, bottom + right),
  text(size: 17pt, weight: 600, report.title),
  text(fill: muted, typed(report.clinic)),
)
#v(-2pt)
#line(length: 100%, stroke: 1.2pt + accent)

#for notice in report.notices {
  let (strong-tone, soft-tone) = tones.at(notice.tone)
  block(width: 100%, inset: 7pt, radius: 3pt, fill: soft-tone, stroke: 0.8pt + strong-tone, {
    set text(fill: strong-tone)
    text(weight: 700, upper(notice.title))
    h(0.8em)
    notice.text
    if notice.reason != none { linebreak(); typed(notice.reason) }
  })
}

#grid(
  columns: (1.1fr, 1.2fr, 1.1fr, 0.7fr),
  gutter: 9pt,
  ..report.facts.map(((term, value)) => {
    text(size: small, fill: muted, term)
    linebreak()
    text(weight: 500, typed(value))
  }),
)

#report.summary.map(section).join()
#for line in report.sign_off { par(typed(line)) }

// Page one stands alone. Where long comments have spilled over, the rest follows on.
#block(spacing: 0pt, height: 0pt)[#metadata(none) <summary-end>]
#context if locate(<summary-end>).page() == 1 { pagebreak() }

#let kept-together = block.with(breakable: false, above: 1.8em)
#for part in report.details + report.appendix {
  if part.key in ("trails", "preparation") { section(part) }
  else if part.key == "map" { kept-together(section(part)) }
  else { context if measure(section(part), width: 170mm).height < 140mm { kept-together(section(part)) } else { section(part) } }
}
