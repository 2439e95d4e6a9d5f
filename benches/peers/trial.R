# The trial of studies/trial.study. Like studyc, it has a row for each interval and none for each
# person-day, starts each refit from the whole fit, and uses only the people that a resample draws.
# Usage: trial.R INTERVALS_SCRIPT RESAMPLES. It prints the two risks, and the seconds of the resamples.
suppressMessages(library(data.table))
arguments <- commandArgs(TRUE); source(arguments[1])
grace <- 30; last <- 365L
p <- fread("people.csv"); n <- nrow(p)
p[, end := pmin(last_day, helped, na.rm = TRUE)][, event := !is.na(helped)]
p[, started := fifelse(!is.na(started) & started < end, started, NA_integer_)]
p[, waits := fcoalesce(started, end - 1L)][, sick := fcoalesce(sick, last + 1L)]
pieces <- rbind(p[, .(who = .I, from = 0, to = pmin(waits, sick - 1), is_sick = 0)],
                p[, .(who = .I, from = sick, to = waits, is_sick = 1)])[from <= to]
design <- function(first, final) {
  days <- p$started[which(p$started >= first & p$started <= final)]
  starts <- interval_starts(days, first, final); ends <- c(starts[-1] - 1, final)
  rows <- rbindlist(lapply(unique(findInterval(days, starts)), function(j)
    pieces[, .(who, from = pmax(from, starts[j]), to = pmin(to, ends[j]), is_sick, j)][from <= to]))
  rows[, y := fcoalesce(p$started[who] == to, FALSE)][, days := to - from + 1]
  list(rows = rows, x = with(rows, cbind(outer(j, unique(j), "=="), is_sick, p$frail[who], p$score[who])))
}
periods <- if (sum(p$started == 0, na.rm = TRUE) >= 40) c(0, 1, grace + 1) else c(0, grace + 1)
models <- Map(design, periods, c(periods[-1] - 1, last))
rows <- rbindlist(lapply(models, `[[`, "rows"))
by_day <- function(day) split(seq_along(day), factor(day, 0:last))
opening <- by_day(rows$from); closing <- by_day(rows$to); starting <- by_day(p$started); ending <- by_day(p$end)
fit <- function(count, starts) Map(function(model, start) {
  kept <- count[model$rows$who] > 0
  with(model$rows[kept], glm.fit(model$x[kept, ], y / days, days * count[who], start, family = binomial())$coefficients)
}, models, starts)
risks <- function(count, betas) {
  odds <- exp(unlist(Map(function(model, beta) model$x %*% beta, models, betas)))
  waiting <- as.numeric(count); taking <- numeric(n); growth <- rep(1, n); free <- c(1, 1)
  for (day in 0:last) {
    leaving <- ending[[day + 1]]; cases <- leaving[p$event[leaving]]
    share <- max(0, 1 - day / (grace + 1)); at_risk <- sum(waiting); events <- sum(waiting[cases])
    free <- free * (1 - c(events / at_risk, (share * events + sum(taking[cases])) / (share * at_risk + sum(taking))))
    waiting[leaving] <- 0; taking[leaving] <- 0
    new <- opening[[day + 1]]; growth[rows$who[new]] <- 1 + odds[new]
    waiting <- waiting * growth; starters <- starting[[day + 1]]
    if (day <= grace) taking[starters] <- waiting[starters] / (growth[starters] - 1) / (grace + 1)
    waiting[starters] <- 0; growth[rows$who[closing[[day + 1]]]] <- 1
  }
  1 - free
}
whole <- fit(rep(1, n), list(NULL)); found <- risks(rep(1, n), whole)
seconds <- system.time(replicate(as.integer(arguments[2]), {
  count <- tabulate(sample.int(n, replace = TRUE), n); risks(count, fit(count, whole))
}))
cat(sprintf("%.10f", c(found, seconds[["elapsed"]], sum(seconds[1:2]))), "\n")
