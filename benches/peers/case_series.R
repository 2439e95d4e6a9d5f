# The case series of studies/case_series.study: time is cut by data.table, and the model fitted by gnm.
suppressMessages({ library(data.table); library(gnm) })
cases <- fread("people.csv")[dcast(fread("events.csv"), id ~ kind, value.var = "day"), on = "id"]
ages <- c(240, 360, 480, 600, 720)
starts <- cbind(cases$entry + 1, outer(cases$dose, c(-14, 0, 14, 42), "+"), outer(cases$born, ages, "+"))
periods <- unique(data.table(id = rep(cases$id, ncol(starts)), start = as.integer(starts)))[cases, on = "id"]
periods <- periods[start > entry & start <= exit][order(id, start)]
periods[, end := fifelse(id == shift(id, -1, fill = -1L), shift(start, -1), exit + 1L)]
periods[, `:=`(
  y = as.integer(illness >= start & illness < end), case = factor(id), age = factor(findInterval(start - born, ages)),
  early = (start - dose) %between% c(0, 13), late = (start - dose) %between% c(14, 41), waiting = (dose - start) %between% c(1, 14)
)]
fit <- gnm(y ~ early + late + waiting + age + offset(log(end - start)), eliminate = case, family = poisson, data = periods)
cat(format(coef(fit)[1:2], digits = 12), "\n")
