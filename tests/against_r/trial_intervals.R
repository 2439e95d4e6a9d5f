# The first days of the intervals in which a daily chance has one intercept, as docs/trials.md has them.
interval_starts <- function(event_days, from, to) {
  if (!length(event_days)) return(from)
  counts <- table(event_days); days <- as.integer(names(counts))
  many <- max(10, length(event_days) %/% 8); long <- diff(range(days)) %/% 8
  starts <- c(from, days[1]); held <- 0; left <- length(event_days)
  for (i in seq_along(days)) {
    if (counts[i] >= many && (held == 0 || held >= 10)) starts <- c(starts, days[i])
    held <- held + counts[i]; left <- left - counts[i]
    full <- held >= many || (days[i] - tail(starts, 1) >= long && held >= 10)
    if (left == 0 || (full && left >= 10)) { starts <- c(starts, days[i] + 1); held <- 0 }
  }
  unique(starts[starts <= to])
}
