// The frame of the PDF. Every word comes from app/reports as data, and is never evaluated.
#import "blocks.typ": *

#set document(title: report.title, author: "Towerpath")
#set text(font: "Libertinus Serif", size: 10pt, fill: ink, lang: report.language, number-width: "tabular", ligatures: false)
#set par(leading: 0.55em, spacing: 0.85em)
#show heading: set text(size: 0.8em, weight: 600, fill: accent)
#show heading: set block(above: 1.05em, below: 0.5em)

#let margin = (x: 17mm, top: 16mm, bottom: 16mm)
#let stamps = report.notices.map(notice => text(fill: tones.at(notice.tone).first(), weight: 700, upper(notice.title)))

#set page(
  paper: report.paper,
  margin: margin,
  header: context {
    set text(size: 8.5pt, fill: muted)
    // A long name is cut short here, and stands whole on page one.
    let letters = report.patient.clusters()
    let who = if letters.len() > 100 { letters.slice(0, 100).join() + "…" } else { report.patient }
    grid(columns: (1fr, auto), gutter: 1em, align: bottom, if here().page() > 1 { typed(who) }, stamps.join(" · "))
  },
  footer: context {
    set text(size: 8.5pt, fill: muted)
    (report.reference, report.labels.translated).filter(each => each != none).join(" · ")
    h(1fr)
    report.labels.page.replace("{page}", str(here().page())).replace("{pages}", str(counter(page).final().first()))
    if report.labels.footnote != none { linebreak(); text(size: 7.5pt, report.labels.footnote) }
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

#let first-page = {
  grid(
    columns: (auto, 1fr),
    gutter: 2em,
    align: (bottom, bottom + right),
    text(size: 1.8em, weight: 600, report.title),
    text(fill: muted, typed(report.clinic)),
  )
  line(length: 100%, stroke: 1.2pt + accent)

  for notice in report.notices.filter(notice => notice.text != "") {
    let (strong-tone, soft-tone) = tones.at(notice.tone)
    block(width: 100%, spacing: 0.7em, inset: 0.55em, radius: 3pt, fill: soft-tone, stroke: 0.8pt + strong-tone, {
      set text(fill: strong-tone)
      grid(
        columns: (auto, 1fr),
        gutter: 0.8em,
        text(weight: 700, upper(notice.title)),
        typed((notice.text, notice.reason).filter(each => each != none).join(" ")),
      )
    })
  }

  grid(
    columns: (1fr, 1.35fr, 1.1fr, 0.7fr),
    gutter: 0.9em,
    ..report.facts.map(((term, value)) => stack(spacing: 0.5em, remark(term), typed(value))),
  )

  report.summary.map(section).join()

  if report.sign_off.len() > 0 {
    block(above: 1.3em, width: 100%, breakable: false, inset: (top: 0.7em), stroke: (top: 0.5pt + muted), {
      for words in report.sign_off { block(spacing: 0.55em, typed(words)) }
    })
  }
}
#let second-page = report.details.map(section).join()

// Each of the two pages is set in the largest size at which it fits. If page one fits at none,
// as with long comments, page two follows on from it, at a size at which both fit if one does.
#context {
  let room = (width: page.width - 2 * margin.x, height: page.height - margin.top - margin.bottom - 1mm)
  let sizes = (10.5pt, 10pt, 9.5pt, 9pt, 8.5pt)
  let height(body, size) = measure(text(size: size, body), width: room.width).height
  let fitting(body) = sizes.find(size => height(body, size) <= room.height)
  let first-size = fitting(first-page)
  if first-size == none {
    // Tables and sections do not break just anywhere, which takes some room.
    let both = sizes.find(size => height(first-page + second-page, size) <= 1.9 * room.height)
    text(size: if both == none { sizes.last() } else { both }, first-page + second-page)
  } else {
    text(size: first-size, first-page)
    if second-page != none {
      pagebreak(weak: true)
      let second-size = fitting(second-page)
      text(size: calc.min(first-size + 1pt, if second-size == none { sizes.last() } else { second-size }), second-page)
    }
  }
}

#if report.appendix.len() > 0 {
  pagebreak(weak: true)
  block(sticky: true, text(size: 1.5em, weight: 600, report.labels.appendix))
  for part in report.appendix {
    if part.key in ("trails", "preparation", "notes", "retests") { section(part) }
    else { block(breakable: false, above: 1.6em, section(part)) }
  }
}
