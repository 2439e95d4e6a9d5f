# Writes trial_people.csv, which is made up, and trial.csv, which has what R says of trial.study.
# It takes the long way: a row for each person-day, glm, daily factors and survfit. Run it in this folder.
library(survival); source("trial_intervals.R"); set.seed(23)
n <- 700; grace <- 10; last <- 60
wait <- function(rate) 1 + rgeom(n, rate)
p <- data.frame(id = 1:n, score = round(rnorm(n), 1), sick = pmax(0, wait(0.03) - 8), left = pmin(last, wait(0.005)))
p$started <- p$stopped <- p$failed <- p$rival <- NA
for (day in 0:last) {
  sick <- p$sick <= day; is_on <- !is.na(p$started) & is.na(p$stopped)
  happens <- function(column, chance) ifelse(is.na(p[[column]]) & runif(n) < chance, day, p[[column]])
  if (day > 0) p$failed <- happens("failed", 0.004 * 3^sick * 0.5^is_on * exp(0.3 * p$score))
  if (day > 0) p$rival <- happens("rival", 0.002)
  p$stopped <- happens("stopped", is_on * 0.01 * 2^sick)
  p$started <- happens("started", plogis(-3.6 + 1.8 * (day == 0) - (day > grace) + sick + 0.4 * p$score))
}
for (column in c("sick", "started", "stopped", "failed", "rival")) p[[column]][p[[column]] > p$left] <- NA
write.csv(p, "trial_people.csv", row.names = FALSE, na = "")

p$end <- pmin(p$left, p$failed, p$rival, na.rm = TRUE)
d <- p[rep(1:n, p$end + 1), ]; d$day <- sequence(p$end + 1) - 1
on <- function(day) !is.na(day) & day == d$day; after <- function(day) !is.na(day) & day < d$day
d$is_sick <- on(d$sick) | after(d$sick); d$goes_on <- d$day < d$end
d$state <- factor(ifelse(on(d$failed), 1, ifelse(on(d$rival), 2, 0)), 0:2)
chance <- function(rows, event, time, from, to) {
  rows <- rows & time >= from & time <= to
  interval <- findInterval(time, interval_starts(time[rows & event], from, to))
  rows <- rows & interval %in% interval[rows & event]
  x <- cbind(outer(interval[rows], unique(interval[rows]), "=="), d$is_sick[rows], d$score[rows])
  replace(numeric(nrow(d)), rows, glm.fit(x, event[rows], family = binomial(), control = list(epsilon = 1e-13))$fitted)
}
waiting <- !after(d$started); starts <- on(d$started); k <- grace + 1 - d$day
start <- Reduce(`+`, Map(function(from, to) chance(waiting & d$goes_on, starts, d$day, from, to), c(0, 1, grace + 1), c(0, grace, Inf)))
taking <- !waiting & d$started <= grace & !after(d$stopped)
stop <- chance(taking & d$goes_on, on(d$stopped), ifelse(waiting, 0, d$day - d$started), 1, Inf)
weight <- function(factor) ave(factor, d$id, FUN = function(f) cumprod(c(1, head(f, -1))))
of_grace <- ifelse(!waiting | k < 1, 1, ifelse(starts, 1 / k / start, (1 - 1 / k) / (1 - start)))
untreated <- weight(ifelse(starts, 0, 1 / (1 - start)))
weights <- list(starting = list(untreated = untreated, treated = weight(of_grace)),
                staying = list(untreated = untreated, treated = weight(of_grace * ifelse(on(d$stopped), 0, 1 / (1 - stop)))))

out <- NULL
put <- function(...) out <<- rbind(out, data.frame(...))
for (analysis in names(weights)) {
  put_row <- function(table, key, values) put(analysis, table, key, column = names(values), value = unname(values))
  risks <- list()
  for (arm in c("untreated", "treated")) {
    w <- weights[[analysis]][[arm]]; clones <- transform(d, w = w)[w > 0, ]
    curve <- function(w) summary(survfit(Surv(day - 1, day, state) ~ 1, clones, weights = w, id = id, se.fit = FALSE), times = 0:last)$pstate[, 2]
    risk <- risks[[arm]] <- curve(clones$w); plain <- local({ clones$w <- 1; summary(survfit(Surv(day - 1, day, state) ~ 1, clones, id = id), times = 0:last)$pstate[, 2] })
    put_row("arms", arm, c(events = sum(clones$state == 1), competing = sum(clones$state == 2), deviated = n - sum(!clones$goes_on), max_weight = max(w)))
    for (day in c(7, last)) {
      key <- paste(arm, "/", day, "days"); held <- clones$w[clones$day == day]
      put_row("risk", key, c(risk = risk[day + 1], at_risk = length(held)))
      put_row("restricted_mean", key, c(days = sum(1 - risk[1:day])))
      put_row("unweighted", key, c(risk = plain[day + 1], days = sum(1 - plain[1:day])))
      put_row("weights", key, c(median = median(held), effective_n = sum(held)^2 / sum(held^2), mean = sum(w[d$day == pmin(day, d$end)]) / n))
    }
    held <- w[d$day == grace + 1]; sick <- d$is_sick[which(d$day == grace + 1) - 1]
    put_row("balance", "is_sick", setNames(100 * weighted.mean(sick, held), if (arm == "treated") "exposed_after" else "unexposed_after"))
  }
  put_row("contrast", "treated / 60 days", c(difference = risks$treated[61] - risks$untreated[61], ratio = risks$treated[61] / risks$untreated[61]))
}
write.csv(out, "trial.csv", row.names = FALSE, quote = FALSE)
