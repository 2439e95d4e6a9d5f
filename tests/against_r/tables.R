# Writes what R's survey package says of weighted samples of people.csv, which expected.R makes.
# Run it from this folder. The rows of tables.csv are addresses in tables.study.
suppressMessages({ library(survey); library(MatchIt) })
d <- read.csv("people.csv")
d$arm <- factor(d$treated, 0:1, c("no", "yes"))
d$grade <- factor(d$grade)
d$old <- as.integer(d$z > 60)
# With ties, svyranktest depends on the order of the rows.
d$untied <- d$x + d$z / 1000
stopifnot(!anyDuplicated(round(d$untied, 6)))
d$band <- cut(d$z, c(-Inf, 40, 65, Inf), c("<40", "40 to <65", "≥65"), right = FALSE)

found <- list()
say <- function(analysis, table, key, ...) {
  values <- c(...)
  found[[length(found) + 1]] <<- data.frame(analysis, table, key, column = names(values), value = sprintf("%.12g", values))
}
# All rows and then each group, under the ending of their keys.
columns <- function(design, by) {
  groups <- design$variables[[by]]
  c(list(design), setNames(lapply(levels(groups), function(level) design[groups == level, ]), paste(" /", levels(groups))))
}
table_one <- function(analysis, design, by, category) {
  parts <- columns(design, by)
  for (i in seq_along(parts)) {
    part <- parts[[i]]
    key <- function(name) paste0(name, names(parts)[i])
    quartiles <- coef(svyquantile(~x, part, c(0.25, 0.5, 0.75), qrule = "hf2"))
    say(analysis, "summary", key("x"), n = nrow(part), mean = coef(svymean(~x, part))[[1]], sd = sqrt(coef(svyvar(~x, part))[[1]]),
        q1 = quartiles[[1]], median = quartiles[[2]], q3 = quartiles[[3]])
    say(analysis, "summary", key("old"), n = sum(part$variables$old), percent = 100 * coef(svymean(~old, part))[[1]])
    shares <- coef(svymean(reformulate(category), part))
    for (level in levels(d[[category]])) say(analysis, "summary", key(paste0(category, "=", level)), percent = 100 * shares[[paste0(category, level)]])
    say(analysis, "bands", key("z=40 to <65"), percent = 100 * coef(svymean(~band, part))[[2]])
  }
  say(analysis, "tests", "untied", p = svyranktest(reformulate(by, "untied"), design)$p.value[[1]])
  for (name in c("old", category)) {
    test <- svychisq(reformulate(c(name, by)), design)
    say(analysis, "tests", name, statistic = test$statistic[[1]], p = test$p.value[[1]])
  }
  if (by != "arm") return(invisible())
  moments <- sapply(parts[-1], function(part) c(coef(svymean(~x, part)), coef(svyvar(~x, part)), coef(svymean(~old, part))))
  say(analysis, "tests", "x", smd = abs(diff(moments[1, ]))[[1]] / sqrt(mean(moments[2, ])))
  say(analysis, "tests", "old", smd = abs(diff(moments[3, ]))[[1]] / sqrt(mean(moments[3, ] * (1 - moments[3, ]))))
}
# The effective n is without survey's factor G / (G - 1) for G clusters, and at most n.
shares <- function(analysis, design) {
  clusters <- degf(design) + 1
  parts <- columns(design, "arm")
  for (i in seq_along(parts)) {
    share <- svymean(~old, parts[[i]])
    p <- coef(share)[[1]]
    size <- min(nrow(parts[[i]]), p * (1 - p) / (vcov(share)[[1]] * (clusters - 1) / clusters))
    bounds <- 100 * prop.test(p * size, size, correct = FALSE)$conf.int
    say(analysis, "groups", c("all", "no", "yes")[i], percent = 100 * p, lower = bounds[1], upper = bounds[2], effective_n = round(size))
  }
}

matched <- matchit(treated ~ x + z + grade, d, exact = ~site, ratio = 2, caliper = 0.5, link = "linear.logit", m.order = "closest")
design <- svydesign(~subclass, weights = ~weights, data = match_data(matched))
table_one("matched_table", design, "arm", "grade")
shares("matched_shares", design)

score <- fitted(glm(treated ~ x + z + grade, binomial, d, control = list(epsilon = 1e-14)))
d$w <- ifelse(d$treated == 1, 1 / score, 1 / (1 - score))
d$place <- factor(d$site)
design <- svydesign(~id, weights = ~w, data = d)
table_one("weighted_table", design, "arm", "grade")
table_one("three_groups", design, "grade", "place")
shares("weighted_shares", design)

write.csv(do.call(rbind, found), "tables.csv", row.names = FALSE, quote = FALSE)
