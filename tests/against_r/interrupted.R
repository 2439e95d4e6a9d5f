# Writes what glm, sandwich and metafor give for interrupted.study, on the data of rates.R. Run it from this folder.
library(sandwich)
people <- read.csv("rates_people.csv", colClasses = c(entry = "Date", exit = "Date"))
events <- read.csv("rates_events.csv", colClasses = c(day = "Date"))
lengths <- as.integer(people$exit - people$entry)
days <- transform(people[rep(seq_along(lengths), lengths), ], day = entry + sequence(lengths), time = 1 / 365.25)
days$event <- as.integer(paste(days$id, days$day) %in% paste(events$id, events$day))
days$month <- 12 * as.integer(format(days$day, "%Y")) + as.integer(format(days$day, "%m")) - 1
first <- days[ave(days$event, days$id, FUN = cumsum) - days$event == 0, ]

# `after` is the first month after the change, and `mixed` says whether the period before it is left out.
model <- function(d, formula, after, months = 1, mixed = FALSE) {
  s <- aggregate(cbind(event, time) ~ period, transform(d, period = month %/% months), sum)
  s <- transform(s, trend = period - after %/% months + 1, angle = 2 * pi * period * months / 12)
  s <- transform(s, step = as.integer(trend > 0), slope = pmax(trend, 0))
  glm(formula, quasipoisson, s[!(mixed & s$trend == 0), ], offset = log(time), control = list(epsilon = 1e-14, maxit = 100))
}
# Each period's influence on the coefficients, with a row of zeros for a period that is left out.
influence <- function(m) {
  all <- matrix(0, diff(range(m$data$period)) + 1, length(coef(m)), dimnames = list(NULL, names(coef(m))))
  all[m$data$period - min(m$data$period) + 1, ] <- estfun(m) %*% bread(m) / nobs(m)
  all
}
long_run <- function(scores, lags) {
  variance <- nrow(scores)^2 * lrvar(scores, "Newey-West", prewhite = FALSE, adjust = FALSE, lag = lags)
  structure(variance, dimnames = rep(list(colnames(scores)), 2))
}

rows <- NULL
add <- function(...) rows <<- rbind(rows, data.frame(...))
effects <- function(analysis, table, prefix, beta, quasi, robust) {
  for (term in intersect(c("step", "slope", "trend"), names(beta))) {
    se <- sqrt(max(quasi[term, term], robust[term, term]))
    message(analysis, " ", prefix, term, if (robust[term, term] > quasi[term, term]) ": Newey-West" else ": quasi-Poisson")
    value <- c(exp(beta[[term]] + c(0, -1, 1) * qnorm(0.975) * se), se, 2 * pnorm(-abs(beta[[term]] / se)))
    add(analysis, table, key = paste0(prefix, term), column = c("rate_ratio", "lower", "upper", "se", "p"), value)
  }
}
seasonal <- event ~ trend + step + slope + sin(angle) + cos(angle) + sin(2 * angle) + cos(2 * angle)

m <- model(days, seasonal, 12 * 2013)
effects("monthly", "effects", "", coef(m), vcov(m), NeweyWest(m, lag = 3, prewhite = FALSE, adjust = FALSE))
add(analysis = "monthly", table = "series", key = "all", column = c("dispersion", "events_after"), value = c(summary(m)$dispersion, sum(m$data$event * m$data$step)))
june <- transform(m$data[m$data$period == 12 * 2014 + 5, ], time = 1000)
add(analysis = "monthly", table = "model", key = "2014-06", column = c("fitted", "counterfactual"), value = predict(m, rbind(june, transform(june, step = 0, slope = 0)), "response"))
m <- model(first, event ~ trend + step, 12 * 2013)
effects("first_step", "effects", "", coef(m), vcov(m), NeweyWest(m, lag = 6, prewhite = FALSE, adjust = FALSE))
m <- model(days, event ~ trend + step + slope + factor(period %% 4), 12 * 2013 + 3, 3, TRUE)
effects("quarterly", "effects", "", coef(m), vcov(m), long_run(influence(m), 1))
m <- lapply(split(days, days$area), model, seasonal, 12 * 2013 + 3, 1, TRUE)
effects("controlled", "effects", "", coef(m$north) - coef(m$south), vcov(m$north) + vcov(m$south), long_run(influence(m$north) - influence(m$south), 3))
effects("controlled", "series_effects", "north / ", coef(m$north), vcov(m$north), long_run(influence(m$north), 3))
m <- lapply(split(first, first$area), model, event ~ trend + step, 12 * 2012 + 4, 1, TRUE)
effects("correlated", "effects", "", coef(m$south) - coef(m$north), vcov(m$north) + vcov(m$south), long_run(influence(m$south) - influence(m$north), 1))
by_sex <- function(analysis, fit) {
  fits <- lapply(split(days, days$sex), fit)
  for (term in c("step", "slope")) {
    beta <- sapply(fits, function(it) it$beta[[term]])
    se <- sapply(fits, function(it) sqrt(max(it$quasi[term, term], it$robust[term, term])))
    for (sex in names(fits)) add(analysis, table = "subgroups", key = paste0(term, " / sex=", sex), column = c("rate_ratio", "se"), value = c(exp(beta[[sex]]), se[[sex]]))
    add(analysis, table = "interaction", key = paste(term, "/ sex"), column = "p", value = metafor::rma(beta, sei = se, method = "EE")$QEp)
  }
}
by_sex("monthly", function(d) {
  m <- model(d, seasonal, 12 * 2013)
  list(beta = coef(m), quasi = vcov(m), robust = long_run(influence(m), 3))
})
by_sex("controlled", function(d) {
  m <- lapply(split(d, d$area), model, seasonal, 12 * 2013 + 3, 1, TRUE)
  list(beta = coef(m$north) - coef(m$south), quasi = vcov(m$north) + vcov(m$south), robust = long_run(influence(m$north) - influence(m$south), 3))
})
write.csv(transform(rows, value = signif(value, 10)), "interrupted.csv", row.names = FALSE, quote = FALSE)
