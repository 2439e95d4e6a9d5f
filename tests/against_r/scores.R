# Writes what R says of strata and limited weights in people.csv, which expected.R makes.
# Run it from this folder. The rows of scores.csv are addresses in scores.study.
suppressMessages({ library(survival); library(sandwich) })
d <- read.csv("people.csv")
d$time <- pmin(d$exit, d$died, na.rm = TRUE)
d$dies <- !is.na(d$died) & d$died <= d$exit
d$old <- d$z > 60
d$stayed <- is.na(d$onset)

found <- list()
say <- function(analysis, table, key, ...) {
  values <- c(...)
  found[[length(found) + 1]] <<- data.frame(analysis, table, key, column = names(values), value = sprintf("%.12g", values))
}
effect <- function(analysis, fit, variance = vcov(fit)) {
  say(analysis, "adjusted", "treated", coefficient = coef(fit)[["treated"]], se = sqrt(variance["treated", "treated"]))
}
exact <- glm.control(epsilon = 1e-13)
d$score <- fitted(glm(treated ~ x + grade, binomial, d, control = exact))
d$stratum <- cut(d$score, quantile(d$score, 0:5 / 5), include.lowest = TRUE, labels = FALSE)
preference <- plogis(qlogis(d$score) - qlogis(mean(d$treated)))
say("fifths", "", "", auc = concordance(treated ~ score, d)$concordance, equipoise = mean(preference >= 0.3 & preference <= 0.7))
for (at in 1:5) say("fifths", "strata", at, exposed = sum(d$treated[d$stratum == at]), unexposed = sum(1 - d$treated[d$stratum == at]))

at_risk <- d[d$time > 0, ]
effect("hazards", coxph(Surv(time, dies) ~ treated + strata(stratum), at_risk))
effect("rates", glm(dies ~ treated + factor(stratum) + offset(log(time)), poisson, at_risk, control = exact))
effect("odds", clogit(old ~ treated + strata(stratum), d, method = "exact"))
effect("means", lm(z ~ treated + factor(stratum), d))

# Direct standardisation: the mean over the strata of each group's mean there.
share <- prop.table(table(d$stratum))
standardised <- function(values, arm) sum(share * tapply(values[d$treated == arm], d$stratum[d$treated == arm], mean))
difference <- function(values) standardised(values, 1) - standardised(values, 0)
say("odds", "marginal", "treated", difference = difference(d$old))
pooled_sd <- function(values, variance) sqrt(mean(tapply(values, d$treated, variance)))
smds <- c(difference(d$x) / pooled_sd(d$x, var), sapply(unique(d$grade), function(level) {
  difference(d$grade == level) / pooled_sd(d$grade == level, function(has) mean(has) * (1 - mean(has)))
}))
say("fifths", "", "", max_smd_after = max(abs(smds)))
d$weight <- 1 / ave(d$x, d$stratum, d$treated, FUN = length) * share[d$stratum]
for (arm in 0:1) {
  name <- c("no", "yes")[arm + 1]
  one <- d[d$treated == arm & d$time > 0, ]
  say("table", "summary", paste("z /", name), mean = standardised(d$z, arm))
  say("crude", "rates", name, rate = 1000 * 365.25 * sum(one$weight * one$dies) / sum(one$weight * one$time))
  say("risks", "risk", paste(name, "/ 100 days"), risk = 1 - summary(survfit(Surv(time, dies) ~ 1, one, weights = as.numeric(weight)), 100)$surv)
}

stays <- fitted(glm(stayed ~ treated + x + grade, binomial, d, control = exact))
d$weight <- ifelse(d$treated == 1, mean(d$treated) / d$score, mean(1 - d$treated) / (1 - d$score)) * ave(d$stayed, d$treated) / stays
kept <- d[d$stayed & d$score >= 0.2 & d$score <= 0.7, ]
kept$weight <- pmin(kept$weight, quantile(kept$weight, 0.95))
say("limited", "", "", kept = nrow(kept), max_weight = max(kept$weight), mean_weight = mean(kept$weight))
say("limited", "weights", "<1", exposed = sum(kept$treated & kept$weight < 1))
say("effect", "adjusted", "treated", coefficient = coef(lm(z ~ treated, kept, weights = weight))[["treated"]])
write.csv(do.call(rbind, found), "scores.csv", row.names = FALSE, quote = FALSE)
