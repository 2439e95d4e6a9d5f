# Writes the made-up data in this folder, and what R's survival, MatchIt and sandwich say of it.
# Run it from this folder. The rows of expected.csv are addresses in models.study.
suppressMessages({ library(survival); library(MatchIt); library(sandwich) })
set.seed(1)
n <- 500
d <- data.frame(
  id = 1:n, x = round(rnorm(n), 4), z = round(runif(n, 20, 80), 3),
  grade = sample(c("a", "b", "c"), n, TRUE), site = sample(1:4, n, TRUE), family = sample(1:120, n, TRUE)
)
d$treated <- rbinom(n, 1, plogis(-1 + 0.7 * d$x + 0.02 * (d$z - 50) + 0.5 * (d$grade == "c")))
# Whole weeks, so that there are many ties.
weeks <- function(rate) 7 * ceiling(rexp(n, rate) / 7)
onset <- weeks(0.004 * exp(0.5 * d$x - 0.4 * d$treated + 0.3 * (d$grade == "b")))
dying <- weeks(0.001)
d$exit <- pmin(weeks(0.002), dying, 700)
d$died <- ifelse(dying == d$exit, dying, NA)
d$onset <- ifelse(onset <= d$exit, onset, NA)
d$start <- weeks(0.004) + sample(0:6, n, TRUE)
d$arrival <- sample(0:60, n, TRUE)
write.csv(d, "people.csv", row.names = FALSE, na = "", quote = FALSE)

d$time <- pmin(onset, d$exit)
d$event <- as.integer(onset <= d$exit)
d$state <- factor(ifelse(d$event == 1, "onset", ifelse(is.na(d$died), "censored", "died")), c("censored", "onset", "died"))

found <- list()
say <- function(analysis, table, key, ...) {
  values <- c(...)
  found[[length(found) + 1]] <<- data.frame(analysis, table, key, column = names(values), value = sprintf("%.12g", values))
}
key_of <- function(term) sub("^grade", "grade=", term)
model <- function(analysis, fit, table = "adjusted", variance = vcov(fit)) {
  for (term in setdiff(names(coef(fit)), "(Intercept)")) {
    say(analysis, table, key_of(term), coefficient = coef(fit)[[term]], se = sqrt(variance[term, term]))
  }
}
exact <- coxph.control(eps = 1e-12, toler.chol = 1e-13, iter.max = 50)
cox <- function(formula, data = d, ...) eval(substitute(coxph(formula, data = data, control = exact, model = TRUE, ...)), parent.frame())
proportional <- function(analysis, fit) {
  tests <- cox.zph(fit)$table
  for (term in rownames(tests)) say(analysis, "proportional", sub("GLOBAL", "(all)", term), statistic = tests[term, "chisq"], p = tests[term, "p"])
}

fit <- cox(Surv(time, event) ~ treated + x + grade)
model("ties", fit); proportional("ties", fit)
model("ties", cox(Surv(time, event) ~ grade), "crude")
fit <- cox(Surv(time, event) ~ treated + x + strata(site))
model("stratified", fit); proportional("stratified", fit)
model("clustered", cox(Surv(time, event) ~ treated + x, cluster = family))
model("landmark", cox(Surv(time, event) ~ treated + x, d[d$time > 90, ]))

# Exposed from the day after `start`, for good and for 60 days.
pieces <- tmerge(d, d, id = id, failed = event(time, event), begun = tdc(start), over = tdc(start + 60))
pieces$recent <- pieces$begun - pieces$over
fit <- cox(Surv(tstart, tstop, failed) ~ begun + x, pieces)
model("varying", fit); proportional("varying", fit)
model("windowed", cox(Surv(tstart, tstop, failed) ~ recent + x + strata(site), pieces, cluster = family))
# A value that is missing until the day after `arrival` delays entry.
late <- d[d$time > d$arrival, ]
late$measured <- late$x
model("delayed", cox(Surv(arrival, time, event) ~ treated + measured, late))

rate <- function(analysis, key, events, days) {
  test <- poisson.test(events, days / 365250)
  say(analysis, "rates", key, events = events, person_years = days / 365.25, rate = test$estimate[[1]], lower = test$conf.int[1], upper = test$conf.int[2])
}
for (g in c("a", "b", "c")) with(d[d$grade == g, ], rate("rates", g, sum(event), sum(time)))
# Index is 2010-01-01, so 2010 holds the first 364 days of follow-up.
years <- survSplit(Surv(time, event) ~ id, d, cut = 364, episode = "year")
for (y in 1:2) with(years[years$year == y, ], rate("yearly", 2009 + y, sum(event), sum(time - tstart)))

days <- c(100, 364)
arms <- rep(c("no", "yes"), each = 2)
risks <- function(analysis, fit, counts = FALSE) {
  s <- summary(fit, times = days)
  for (i in 1:4) {
    key <- paste(arms[i], "/", s$time[i], "days")
    if (is.null(s$pstate)) say(analysis, "risk", key, risk = 1 - s$surv[i], se = s$std.err[i], lower = 1 - s$upper[i], upper = 1 - s$lower[i])
    else say(analysis, "risk", key, risk = s$pstate[[i, 2]], se = s$std.err[i, 2], lower = s$lower[[i, 2]], upper = s$upper[[i, 2]])
    if (counts) say(analysis, "risk", key, at_risk = s$n.risk[i])
  }
}
risks("kaplan_meier", survfit(Surv(time, event) ~ treated, d), TRUE)
risks("aalen_johansen", survfit(Surv(time, state) ~ treated, d))
say("three_groups", "", "", logrank_statistic = survdiff(Surv(time, event) ~ grade, d)$chisq)

balance <- function(analysis, matched) {
  s <- summary(matched)
  for (term in setdiff(rownames(s$sum.all), c("distance", "site"))) {
    say(analysis, "balance", key_of(term), smd_before = s$sum.all[term, "Std. Mean Diff."], smd_after = s$sum.matched[term, "Std. Mean Diff."])
  }
  say(analysis, "", "", sets = nlevels(matched$subclass), kept = sum(matched$weights > 0))
}
matching <- function(...) matchit(..., data = d, link = "linear.logit", m.order = "closest")
pairs <- matching(treated ~ x + z + grade, caliper = 0.2)
balance("pairs", pairs)
balance("triples", matching(treated ~ x + z + grade, exact = ~site, ratio = 2, caliper = 0.5))
paired <- match_data(pairs, data = d)
model("in_pairs", cox(Surv(time, event) ~ treated + strata(subclass), paired))

score <- fitted(glm(treated ~ x + z + grade, binomial, d, control = list(epsilon = 1e-14)))
d$w <- ifelse(d$treated == 1, 1 / score, 1 / (1 - score))
fit <- cox(Surv(time, event) ~ treated, weights = w, robust = TRUE)
model("weighted", fit)
say("weighted_curves", "", "", logrank_statistic = fit$rscore[1])
risks("weighted_curves", survfit(Surv(time, event) ~ treated, d, weights = w, robust = TRUE))
risks("weighted_competing", survfit(Surv(time, state) ~ treated, d, weights = w))
pieces$w <- ifelse(d$treated == 1, 1 - score, score)[pieces$id]
model("overlap_varying", cox(Surv(tstart, tstop, failed) ~ treated + begun, pieces, weights = w, cluster = id))
d$old <- as.integer(d$z > 60)
fit <- glm(old ~ treated + x, quasibinomial, d, weights = w, control = list(epsilon = 1e-14))
model("weighted_odds", fit, variance = vcovCL(fit, cluster = d$id, type = "HC0"))
for (arm in 0:1) {
  fit <- glm(event ~ offset(log(time / 365250)), quasipoisson, d[d$treated == arm, ], weights = w, control = list(epsilon = 1e-14))
  say("weighted_rates", "rates", c("no", "yes")[arm + 1], rate = exp(coef(fit)[[1]]), upper = exp(coef(fit)[[1]] + qnorm(0.975) * sqrt(sandwich(fit)[1])))
}

model("small_strata", clogit(treated ~ x + grade + strata(family), d, control = exact))
model("large_strata", clogit(treated ~ x + grade + strata(site), d, control = exact))

write.csv(do.call(rbind, found), "expected.csv", row.names = FALSE, quote = FALSE)
writeLines(paste(c("R", "survival", "MatchIt", "sandwich", "survey"), c(as.character(getRversion()), sapply(c("survival", "MatchIt", "sandwich", "survey"), function(p) as.character(packageVersion(p))))), "versions.txt")
