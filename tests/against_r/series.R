# Writes the made-up data of series.toml, and what R's gnm and survival say of it. Run it from this
# folder. The case series has a row for each day, so it shares no cutting of time with studyc.
suppressMessages({ library(gnm); library(survival) })
set.seed(5)
n <- 260
d <- data.frame(id = 1:n, grade = sample(c("a", "b"), n, TRUE), entry = sample(0:400, n, TRUE))
d$born <- d$entry - sample(330:500, n, TRUE)
d$exit <- d$entry + sample(300:600, n, TRUE)
origin <- as.Date("2010-01-01")
plus_months <- function(day, months) {
  date <- as.POSIXlt(origin + day)
  first <- function(later) {
    month <- 12 * (date$year + 1900) + date$mon + later
    as.numeric(as.Date(sprintf("%d-%d-1", month %/% 12, month %% 12 + 1)) - origin)
  }
  pmin(first(months) + date$mday, first(months + 1)) - 1
}
records <- function(kind, mean, length) {
  id <- rep(d$id, rpois(n, mean))
  day <- d$entry[id] + floor(runif(length(id)) * (d$exit - d$entry)[id])
  data.frame(id, kind, day, last = pmin(day + length - 1, d$exit[id]))
}
vaccines <- records("V", 2, 1)
drugs <- records("D", 2.5, 28)
# How many of some records overlap each person's days from `first` to `last`.
count <- function(records, id, first, last) {
  own <- split(records, factor(records$id, d$id))
  mapply(function(id, first, last) sum(own[[id]]$day <= last & own[[id]]$last >= first), id, first, last)
}
days <- do.call(rbind, lapply(d$id, function(id) data.frame(d[id, ], day = (d$entry[id] + 1):d$exit[id], row.names = NULL)))
has <- function(records, from, to) as.numeric(count(records, days$id, days$day + from, days$day + to) > 0)
days <- transform(days,
  early = has(vaccines, -13, 0), late = has(vaccines, -41, -14), waiting = has(vaccines, 1, 21),
  on_drug = has(drugs, 0, 0), month = factor(as.POSIXlt(origin + day)$mon),
  group = factor((day >= plus_months(born, 18)) + (day >= plus_months(born, 24)) + (day >= born + 900)),
  age = (day >= plus_months(born, 24)) + (day >= plus_months(born, 36)) + (day >= plus_months(born, 12))
)
days$fit <- with(days, rbinom(nrow(days), 1, 0.002 * exp(1.2 * early + 0.4 * late + 0.7 * on_drug - 0.3 * age)))
days$sprain <- rbinom(nrow(days), 1, 0.003)
dated <- function(kind, rows) data.frame(id = days$id[rows], kind, day = days$day[rows], last = days$day[rows])
fits <- dated("F", days$fit == 1)
sprains <- dated("S", days$sprain == 1)
write.csv(d, "series_people.csv", row.names = FALSE, quote = FALSE)
write.csv(rbind(vaccines, drugs, fits, sprains), "series_events.csv", row.names = FALSE, quote = FALSE)

rows <- NULL
add <- function(analysis, table, key, column, value) {
  rows <<- rbind(rows, data.frame(analysis, table, key, column, value = signif(unname(value), 12)))
}
add_terms <- function(analysis, table, fit, terms) {
  add(analysis, table, names(terms), "coefficient", coef(fit)[terms])
  add(analysis, table, names(terms), "se", sqrt(diag(vcov(fit)))[terms])
}
wald <- function(fit, terms) {
  difference <- c(1, -1)
  variance <- drop(difference %*% unclass(vcov(fit))[terms, terms] %*% difference)
  pchisq(sum(difference * coef(fit)[terms])^2 / variance, 1, lower.tail = FALSE)
}
cases_of <- function(events) transform(days, y = events)[ave(events, days$id, FUN = sum) > 0, ]
series <- function(formula, data) {
  data$case <- factor(data$id)
  gnm(formula, eliminate = case, family = poisson, data = data, tolerance = 1e-10)
}
first_only <- function(events) events * (ave(events, days$id, FUN = cumsum) == 1)

all <- cases_of(days$fit)
fit <- series(y ~ early + late + waiting + on_drug + group + month, all)
add_terms("every", "adjusted", fit, c(
  early = "early", late = "late", waiting = "waiting", on_drug = "on_drug",
  "age=2 years to under 900 days" = "group2", "season=March" = "month2"
))
add("every", "", "", c("cases", "events"), c(length(unique(all$id)), sum(all$y)))
add("every", "adjusted", "late", c("events", "days"), c(sum(all$y * all$late), sum(all$late)))
check <- function(key, within) {
  expected <- sum(fitted(fit)[within])
  limits <- poisson.test(sum(all$y[within]), expected)$conf.int
  add("every", "checks", key, c("events", "expected", "lower", "upper"), c(sum(all$y[within]), expected, limits))
}
check("ends_observation", all$day > all$exit - 30)
check("delays_exposure", count(vaccines, all$id, all$day + 1, all$day + 14) > 0 & count(vaccines, all$id, all$day, all$day) == 0)
fit <- series(y ~ early:grade + late:grade + waiting + on_drug + group + month, all)
add_terms("every", "subgroups", fit, c("early / grade=a" = "early:gradea", "late / grade=b" = "gradeb:late"))
add("every", "interaction", "early / grade", "p", wald(fit, c("early:gradea", "early:gradeb")))
add_terms("once", "adjusted", series(y ~ early + age, cases_of(first_only(days$fit))), c(early = "early", "age_at(now)" = "age"))
add_terms("once", "controls", series(y ~ early + age, cases_of(first_only(days$sprain))), c(sprain = "early"))

crossed <- function(events, lags) {
  events$set <- seq_len(nrow(events))
  moved <- lapply(lags, function(lag) transform(events, y = 0, day = lag(day)))
  kept <- moved[[length(moved)]]$day - 30 >= d$entry[events$id]
  long <- do.call(rbind, lapply(c(list(transform(events, y = 1)), moved), function(day) day[kept, ]))
  transform(long,
    used = as.numeric(count(drugs, id, day - 30, day - 1) > 0),
    doses = count(vaccines, id, day - 30, day - 1), grade = d$grade[id]
  )
}
lags <- list(function(day) day - 40, function(day) plus_months(day, -3))
cases <- crossed(fits[!duplicated(fits$id), ], lags)
add_terms("crossed", "adjusted", clogit(y ~ used + doses + strata(set), cases), c(used = "used", doses = "doses"))
varies <- tapply(cases$used, cases$set, var) > 0
add("crossed", "", "", c("cases", "informative"), c(length(varies), sum(varies)))
fit <- clogit(y ~ I(used * (grade == "a")) + I(used * (grade == "b")) + doses + strata(set), cases)
add_terms("crossed", "subgroups", fit, c("used / grade=a" = 1, "used / grade=b" = 2))
attacks <- crossed(fits, lags[1])
fit <- clogit(y ~ used + strata(set) + cluster(id), attacks, method = "breslow")
people <- length(unique(attacks$id))
add("clustered", "adjusted", "used", c("coefficient", "se"), c(coef(fit), sqrt(vcov(fit) * people / (people - 1))))
others <- crossed(sprains[!duplicated(sprains$id) & !sprains$id %in% fits$id, ], lags)
both <- rbind(transform(cases, case = 1), transform(others, case = 0, set = -set))
fit <- clogit(y ~ used + doses + used:case + doses:case + strata(set), both)
add_terms("corrected", "adjusted", fit, c(used = "used:case"))
add_terms("corrected", "trend", fit, c(used = "used"))
add_terms("corrected", "uncorrected", clogit(y ~ used + doses + strata(set), cases), c(used = "used"))
write.csv(rows, "series.csv", row.names = FALSE, quote = FALSE)
