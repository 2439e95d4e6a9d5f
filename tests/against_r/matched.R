# Writes what R's survival says of the matched cohort in matched.study. Run it from this folder, with
# studyc on the PATH. Only the members and the day of each set come from studyc; who is at risk, and
# for how long, is worked out here from the data that times.R wrote.
library(survival)
exported <- tempfile(fileext = ".csv")
stopifnot(system2("studyc", c("export matched.study --cohort sets --to", exported)) == 0)
drawn <- read.csv(exported)
drawn <- data.frame(id = drawn$id, set = drawn$set, day = as.numeric(as.Date(drawn$index) - as.Date("2010-01-01")))
attacks <- unique(read.csv("times_events.csv"))
all <- transform(merge(drawn, read.csv("times_people.csv")), exposed = as.integer(start == day))
all$last <- ifelse(all$exposed == 1, all$exit, pmin(all$exit, all$start))
all$attacked <- mapply(function(id, day) sum(attacks$id == id & attacks$day %in% (day - 1:90)) > 0, all$id, all$day) + 0
whole_sets <- function(rows) rows[ave(rows$exposed, rows$set, FUN = function(x) length(unique(x))) == 2, ]

d <- whole_sets(all[all$last > all$day & (is.na(all$onset) | all$onset > all$day), ])
d <- transform(d, time = pmin(last, onset, na.rm = TRUE) - day, event = as.integer(!is.na(onset) & onset <= last))
comparators <- ave(1 - d$exposed, d$set, FUN = sum)
d$w <- ifelse(d$exposed == 1, 1, mean(comparators[d$exposed == 1]) / comparators)

found <- list()
say <- function(analysis, table, key, ...) {
  values <- c(...)
  found[[length(found) + 1]] <<- data.frame(analysis, table, key, column = names(values), value = sprintf("%.12g", values))
}
# Clustered by person and by set (Cameron, Gelbach and Miller 2011), from three of coxph's variances.
cox <- function(analysis, formula, rows) {
  fits <- lapply(list(rows$id, rows$set, paste(rows$id, rows$set)), function(by) {
    rows$by <- by
    coxph(formula, rows, cluster = by, control = coxph.control(eps = 1e-12, toler.chol = 1e-13))
  })
  se <- sqrt(diag(vcov(fits[[1]]) + vcov(fits[[2]]) - vcov(fits[[3]])))
  for (term in names(se)) say(analysis, "adjusted", term, coefficient = coef(fits[[1]])[[term]], se = se[[term]])
}

cox("hazards", Surv(time, event) ~ exposed + x + attacked + strata(set), d)
say("hazards", "", "", n = nrow(d), events = sum(d$event), n_not_at_risk = nrow(all) - nrow(d))

followed <- whole_sets(all[all$last > all$day, ])
pieces <- do.call(rbind, lapply(seq_len(nrow(followed)), function(at) with(followed[at, ], {
  own <- attacks$day[attacks$id == id & attacks$day > day & attacks$day <= last]
  to <- sort(unique(c(own, last)))
  data.frame(id, set, exposed, from = c(day, head(to, -1)) - day, to = to - day, event = to %in% own)
})))
cox("repeated", Surv(from, to, event) ~ exposed + strata(set), pieces)

fit <- glm(event ~ exposed + offset(log(time)), quasipoisson, d, weights = w, control = glm.control(1e-14, 50))
se <- sqrt(sandwich::vcovCL(fit, d$id, type = "HC0")[2, 2])
say("ratios", "adjusted", "exposed", coefficient = coef(fit)[["exposed"]], se = se)

for (arm in 0:1) {
  own <- d[d$exposed == arm, ]
  key <- c("no", "yes")[arm + 1]
  rate <- 365250 * sum(own$w * own$event) / sum(own$w * own$time)
  se <- sqrt(sum(rowsum(own$w * (own$event - own$time * rate / 365250), own$id)^2)) / sum(own$w * own$event)
  say("rates", "rates", key, n = nrow(own), events = sum(own$event), rate = rate, upper = rate * exp(qnorm(0.975) * se))
  curve <- summary(survfit(Surv(time, event) ~ 1, own, weights = w, cluster = id, robust = TRUE), times = 140)
  say("risks", "risk", paste(key, "/ 140 days"), risk = 1 - curve$surv, lower = 1 - curve$upper, upper = 1 - curve$lower)
}
write.csv(do.call(rbind, found), "matched.csv", row.names = FALSE, quote = FALSE)
