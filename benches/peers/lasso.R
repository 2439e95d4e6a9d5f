# A propensity score from every code, by cv.glmnet on a sparse matrix: Rscript lasso.R [LEAST_RATIO]
# Without LEAST_RATIO it has glmnet's own path of penalties. With it, that path ends at this share of the first.
suppressMessages({
  library(data.table)
  library(glmnet)
})
people <- fread("people.csv")
events <- fread("events.csv", select = c("id", "code"))
x <- sparseMatrix(i = match(events$id, people$id), j = as.integer(factor(events$code)), x = 1)
rm(events)
x <- cbind(age = people$age, x)
ratio <- as.numeric(c(commandArgs(TRUE), 1e-4)[1])
set.seed(1)
fit <- cv.glmnet(
  x, people$treated,
  family = "binomial", nfolds = 10, standardize = FALSE,
  penalty.factor = c(0, rep(1, ncol(x) - 1)),
  lambda.min.ratio = ratio, nlambda = 1 + round(99 * log(ratio) / log(1e-4))
)
ranks <- rank(predict(fit, x, s = "lambda.min"))
treated <- as.numeric(sum(people$treated))
auc <- (mean(ranks[people$treated == 1]) - (treated + 1) / 2) / (nrow(people) - treated)
message(sprintf("glmnet: penalty %.3g of %.3g, %d terms", fit$lambda.min, fit$lambda[1], fit$nzero[fit$index[1]]))
cat(auc)
