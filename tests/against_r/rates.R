# Writes the made-up data of rates.toml, and the rates that R gives from a row for each day at risk.
# Run it from this folder. The rows of rates.csv are addresses in rates.study.
set.seed(3)
n <- 400
d <- data.frame(id = 1:n, sex = sample(c("female", "male"), n, TRUE), x = round(rnorm(n), 2))
d$area <- ifelse(runif(n) < plogis(d$x), "north", "south")
d$entry <- as.Date("2009-12-31") + ifelse(runif(n) < 0.5, 0, sample(0:1800, n, TRUE))
d$exit <- pmin(d$entry + sample(200:4000, n, TRUE), as.Date("2015-12-31"))
d$born <- d$entry - sample(round(55 * 365.25):round(73 * 365.25), n, TRUE)
d$born[1:4] <- as.Date(c("1948-02-29", "1952-02-29", "1950-01-01", "1949-12-31"))
write.csv(d, "rates_people.csv", row.names = FALSE, quote = FALSE)

year_of <- function(day) as.integer(format(day, "%Y"))
age_on <- function(day, born) {
  birthday <- format(born, "%m%d")
  birthday[birthday == "0229" & year_of(day) %% 4 != 0] <- "0228"
  year_of(day) - year_of(born) - (format(day, "%m%d") < birthday)
}
lengths <- as.integer(d$exit - d$entry)
days <- transform(d[rep(1:n, lengths), ], day = entry + sequence(lengths), w = 1, time = 1 / 365.25)
days <- transform(days, age = age_on(day, born), year = year_of(day), month = as.integer(format(day, "%m")))
hazard <- with(days, 0.15 * time * exp(0.05 * (age - 65) + 0.15 * (year - 2012)) * rgamma(n, 1)[id])
days$event <- rbinom(nrow(days), 1, hazard)
attacks <- days[days$event == 1, ]
write.csv(data.frame(id = attacks$id, kind = "a", day = attacks$day), "rates_events.csv", row.names = FALSE, quote = FALSE)
first <- days[ave(days$event, days$id, FUN = cumsum) - days$event == 0, ]

weights <- data.frame(age = c("50-59", "60-69", "70+"), sex = rep(c("F", "M"), each = 3), weight = c(30, 25, 28, 31, 22, 15))
write.csv(weights, "rates_weights.csv", row.names = FALSE, quote = FALSE)
outside <- expand.grid(age = c("<65", "65+"), sex = c("female", "male"), year = c("2010-2012", "2013", "2014-2015"))
outside$rate <- 60 + 7 * seq_len(nrow(outside))
write.csv(outside, "rates_outside.csv", row.names = FALSE, quote = FALSE)

found <- list()
say <- function(analysis, table, key, ...) {
  values <- c(...)
  found[[length(found) + 1]] <<- data.frame(analysis, table, key, column = names(values), value = sprintf("%.12g", values))
}
gamma_limits <- function(y, v, w) c(qgamma(0.025, y^2 / v, y / v), qgamma(0.975, (y + w)^2 / (v + w^2), (y + w) / (v + w^2)))
by_person <- function(values, rows) { sums <- rowsum(values, rows$id); replace(numeric(n), as.integer(rownames(sums)), sums) }
by_stratum <- function(values, rows) c(tapply(values, rows$stratum, sum))

# With each person's part of the error, for the sandwich.
direct <- function(rows, standard) {
  time <- by_stratum(rows$w * rows$time, rows)
  events <- by_stratum(rows$w * rows$event, rows)
  a <- (standard / sum(standard))[names(time)] / time
  parts <- rows$w * a[rows$stratum] * (rows$event - (events / time)[rows$stratum] * rows$time)
  list(y = sum(a * events), v = sum(a^2 * by_stratum(rows$w^2 * rows$event, rows)), w = max(a[rows$stratum] * rows$w), parts = by_person(parts, rows), rates = events / time)
}
smr <- function(analysis, key, rows, rates, is_robust) {
  observed <- sum(rows$w * rows$event)
  expected <- sum(rows$w * rows$time * rates)
  v <- max(sum(rows$w^2 * rows$event), is_robust * sum(by_person(rows$w * (rows$event - observed / expected * rates * rows$time), rows)^2))
  limits <- if (is_robust) gamma_limits(observed, v, v / observed) else poisson.test(observed)$conf.int
  say(analysis, "standardised", key, observed = observed, expected = expected, smr = observed / expected, smr_lower = limits[1] / expected, smr_upper = limits[2] / expected)
}
# The first group is the reference.
standardised <- function(analysis, groups, standard, per = 1000, is_robust = FALSE) {
  reference <- direct(groups[[1]], standard)
  for (key in names(groups)) {
    own <- direct(groups[[key]], standard)
    v <- max(own$v, is_robust * sum(own$parts^2))
    limits <- per * gamma_limits(own$y, v, max(own$w, v / own$y))
    say(analysis, "standardised", key, rate = per * own$y, lower = limits[1], upper = limits[2])
    if (key %in% c(names(groups)[1], "all")) next
    v <- max(own$v / own$y^2 + reference$v / reference$y^2, is_robust * sum((own$parts / own$y - reference$parts / reference$y)^2))
    ratio <- own$y / reference$y * exp(c(0, -1, 1) * qnorm(0.975) * sqrt(v))
    say(analysis, "standardised", key, ratio = ratio[1], ratio_lower = ratio[2], ratio_upper = ratio[3])
    smr(analysis, key, groups[[key]], reference$rates[groups[[key]]$stratum], is_robust)
  }
}
with_all <- function(rows, by) c(split(rows, by), list(all = rows))
in_strata <- function(rows, ...) { rows$stratum <- paste(...); rows }
five <- function(rows) 5 * (rows$age %/% 5)
bands <- seq(55, 75, 5)
stopifnot(range(five(first)) == c(55, 75), range(five(days)) == c(55, 75))

rows <- in_strata(first, five(first))
standardised("european", with_all(rows, rows$area), setNames(c(6500, 6000, 5500, 5000, 4000), bands), 1e5)
rows <- in_strata(first, five(first), first$sex)
us <- setNames(rep(c(48454, 38793, 34264, 31773, 26999), 2), paste(bands, rep(c("female", "male"), each = 5)))
standardised("us", split(rows, rows$area)[2:1], us)
rows <- in_strata(first, findInterval(first$age, c(62, 70)), first$sex)
standardised("own", with_all(rows, rows$area), by_stratum(rows$time, rows))
rows <- in_strata(first, findInterval(first$age, c(60, 70)), first$sex)
standardised("filed", with_all(rows, rows$area), setNames(weights$weight, paste(0:2, rep(c("female", "male"), each = 3))))
for (key in c("female", "male", "all")) {
  rows <- with_all(first, first$sex)[[key]]
  at <- 1 + (rows$age >= 65) + 2 * (rows$sex == "male") + 4 * findInterval(rows$year, c(2013, 2014))
  smr("outside", key, rows, outside$rate[at] / 1000, FALSE)
}
rows <- in_strata(days, five(days))
standardised("repeated", with_all(rows, rows$area), setNames(c(4, 4, 3, 2, 1), bands), is_robust = TRUE)
score <- fitted(glm(area == "north" ~ x, binomial, d, control = glm.control(1e-14, 50)))
rows <- in_strata(transform(first, w = ifelse(area == "north", 1 / score[id], 1 / (1 - score[id]))), five(first))
standardised("weighted", split(rows, ifelse(rows$area == "north", "yes", "no")), setNames(c(45484, 37187, 29590, 22092, 15195), bands), is_robust = TRUE)

trend <- function(analysis, table, key, periods, standard, is_robust = FALSE, per_year = 1) {
  rates <- lapply(periods, direct, standard)
  time <- sapply(periods, function(rows) sum(rows$time))
  x <- seq_along(periods) / per_year
  fit <- glm(sapply(rates, `[[`, "y") ~ x, quasipoisson, weights = time, control = glm.control(1e-14, 50))
  gradient <- (summary(fit)$cov.unscaled %*% t(model.matrix(fit) * time))[2, ]
  v <- if (is_robust) sum((sapply(rates, `[[`, "parts") %*% gradient)^2) else sum(gradient^2 * sapply(rates, `[[`, "v"))
  half <- max(qt(0.975, fit$df.residual) * sqrt(vcov(fit)[2, 2]), qnorm(0.975) * sqrt(v))
  change <- 100 * expm1(coef(fit)[[2]] + c(0, -half, half))
  say(analysis, table, key, annual_percent_change = change[1], lower = change[2], upper = change[3], periods = length(x))
}
crude <- function(analysis, groups, is_exact = TRUE) for (key in names(groups)) with(groups[[key]], {
  say(analysis, "rates", key, n = length(unique(id)), events = sum(event), person_years = sum(time))
  if (is_exact) say(analysis, "rates", key, upper = 1000 * poisson.test(sum(event), sum(time))$conf.int[2])
})
unstratified <- function(rows) in_strata(rows, "one")
one <- c(one = 1)

rows <- in_strata(first, first$age >= 65)
european <- c("FALSE" = 80500, "TRUE" = 19500)
for (year in split(rows, rows$year)) standardised("by_year", split(year, paste0(year$year, "; ", year$sex)), european)
for (sex in split(rows, rows$sex)) {
  trend("by_year", "standardised_trend", sex$sex[1], split(sex, sex$year), european)
  for (analysis in c("by_year", "by_split")) trend(analysis, "trend", sex$sex[1], split(unstratified(sex), sex$year), one)
}
crude("by_split", split(first, paste0(first$sex, "; ", first$year)))
quarters <- split(unstratified(first), paste0(first$year, "-Q", (first$month + 2) %/% 3))
crude("by_quarter", quarters[c(1, 2, 10, 24)])
trend("by_quarter", "trend", "all", quarters, one, per_year = 4)
months <- split(unstratified(days), format(days$day, "%Y-%m"))
crude("by_month", months[c(1, 26, 72)], FALSE)
trend("by_month", "trend", "all", months, one, TRUE, 12)

rows <- do.call(rbind, lapply(as.Date(paste0(2011:2015, "-01-01")), function(day) {
  there <- d[d$entry <= day & day <= d$exit, ]
  transform(there, year = year_of(day), age = age_on(rep(day, nrow(there)), born), event = id %in% attacks$id[attacks$day <= day], w = 1, time = 1)
}))
rows <- in_strata(rows, findInterval(rows$age, c(65, 70)))
european <- setNames(c(80500, 5500, 14000), 0:2)
standardised("prevalence", with_all(rows, rows$year), european, 100, TRUE)
trend("prevalence", "standardised_trend", "all", split(rows, rows$year), european, TRUE)
trend("prevalence", "trend", "all", split(unstratified(rows), rows$year), one, TRUE)
write.csv(do.call(rbind, found), "rates.csv", row.names = FALSE, quote = FALSE)
