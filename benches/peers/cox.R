library(survival)
people <- read.csv("people.csv", colClasses = "numeric")[-1]
seconds <- system.time(fit <- coxph(Surv(time, event) ~ ., people))[["elapsed"]]
answer <- sprintf("%.12g", c(coef(fit), sqrt(diag(vcov(fit)))))
cat(sprintf('{"seconds": %f, "answer": [%s]}', seconds, paste(answer, collapse = ", ")))
