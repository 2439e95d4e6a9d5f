# From data in memory: models.R linear|poisson adjusted|all, or models.R mice IMPUTATIONS
method <- commandArgs(TRUE)[1]
people <- read.csv("people.csv", colClasses = "numeric")
terms <- grep("^x", names(people), value = TRUE)
estimates <- function(fit) coef(summary(fit))[-1, 1:2]
if (method == "mice") suppressMessages(library(mice))
# `all` adds each variable's crude model.
regress <- function(fit) function() {
  if (commandArgs(TRUE)[2] == "all") for (term in terms) estimates(fit(term))
  estimates(fit(terms))
}
work <- switch(method,
  linear = regress(function(some) lm(reformulate(some, "score"), people)),
  poisson = regress(function(some) {
    glm(reformulate(some, "visits"), poisson, people, offset = log(years))
  }),
  # With mice's defaults: 5 rounds, matching for numbers, and a logistic model for the flag.
  mice = function() {
    columns <- transform(people[c("score", terms)], x7 = factor(x7))
    count <- as.integer(commandArgs(TRUE)[2])
    completed <- complete(mice(columns, m = count, seed = 1, printFlag = FALSE), "all")
    fits <- lapply(completed, function(one) lm(reformulate(terms, "score"), one))
    as.matrix(summary(pool(fits))[-1, c("estimate", "std.error")])
  }
)
seconds <- system.time(answer <- work())[["elapsed"]]
answer <- paste(sprintf("%.12g", answer), collapse = ", ")
cat(sprintf('{"seconds": %f, "answer": [%s]}', seconds, answer))
