# Fits gamlss to each sample of a file, and writes the shares of the people left out.
# It is the LMS method: the Box-Cox normal family, with a penalised spline for each parameter.
suppressMessages(library(gamlss))
files <- commandArgs(trailingOnly = TRUE)
people <- read.csv(files[1])
people$share <- people$seconds <- NA
for (id in unique(people$sample)) {
  used <- people[people$sample == id & people$used == 1, c("age", "score")]
  rest <- people$sample == id & people$used == 0
  try(silent = TRUE, suppressWarnings({
    took <- system.time(
      fit <- gamlss(score ~ pb(age), ~ pb(age), ~ pb(age), family = BCCGo, data = used, trace = FALSE),
      gcFirst = FALSE
    )
    capture.output(at <- predictAll(fit, newdata = people[rest, "age", drop = FALSE], data = used))
    people$share[rest] <- pBCCGo(pmax(people$score[rest], 1e-9), at$mu, at$sigma, at$nu)
    people$seconds[rest] <- took[["user.self"]] + took[["sys.self"]]
  }))
}
write.csv(people[c("share", "seconds")], files[2], row.names = FALSE, na = "nan")
