# Writes the made-up data of onset.toml, and what R's survreg says of it. Run it from this folder.
# The rows of onset.csv are addresses in onset.study.
library(survival)
set.seed(5)
d <- data.frame(id = 1:306, kind = rep(c("early", "late", "steady", "few"), c(150, 80, 70, 6)))
shape <- c(early = 0.5, late = 3, steady = 1, few = 1)[d$kind]
d$lag <- round(rweibull(nrow(d), shape, c(early = 20, late = 400, steady = 9, few = 50)[d$kind]))
d$lag[c(3, 160)] <- c(-4, NA)
write.csv(d, "onset_people.csv", row.names = FALSE, na = "", quote = FALSE)

d <- subset(d, lag >= 0)
rows <- function(key, days) {
  fit <- survreg(Surv(pmax(days, 0.5)) ~ 1, control = survreg.control(rel.tolerance = 1e-13))
  limits <- function(ln, at) exp(ln + c(0, -1, 1) * qnorm(0.975) * sqrt(vcov(fit)[at, at]))
  values <- c(length(days), quantile(days, c(0.5, 0.25, 0.75)), limits(coef(fit)[[1]], 1), limits(-log(fit$scale), 2))
  column <- c("n", "median", "q1", "q3", outer(c("", "_lower", "_upper"), c("scale", "shape"), \(end, name) paste0(name, end)))
  data.frame(analysis = "times", table = "groups", key, column, value = sprintf("%.12g", values))
}
groups <- c(list(all = d$lag), split(d$lag, d$kind))
test <- list("times", "", "", "log10_p", sprintf("%.12g", log10(kruskal.test(lag ~ kind, d)$p.value)))
write.csv(rbind(do.call(rbind, Map(rows, names(groups), groups)), test), "onset.csv", row.names = FALSE, quote = FALSE)
