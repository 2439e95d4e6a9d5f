# The figures of src/stats/model/sparse_lasso/tests.rs, on the same made-up rows.
library(glmnet)
state <- 1
uniform <- function(n) vapply(seq_len(n), function(i) (state <<- (state * 16807) %% 2147483647) / 2147483647, 0)
n <- 600
age <- 40 + 40 * uniform(n)
x <- sapply(0:39, function(j) as.numeric(uniform(n) < 0.6 / (1 + j / 4)))
x[, 2] <- pmax(x[, 2], x[, 3])
y <- uniform(n) < plogis(-2.5 + 0.03 * age + x[, 1:8] %*% rep(c(0.9, -0.7), 4))
all <- cbind(age - 60, (age - 60)^2 / 100, x)
# glmnet scales the penalty factors to add up to the number of columns.
settings <- list(x = all, y = as.numeric(y), family = "binomial", standardize = FALSE,
                 penalty.factor = c(0, 0, rep(1, 40)), control = list(thresh = 1e-16))
fit <- do.call(glmnet, c(settings, list(lambda = 0.008 * 40 / 42)))
slopes <- as.numeric(coef(fit))[-(1:3)]
cat("slopes:", sprintf("(%d, %.6f),", which(slopes != 0) - 1, slopes[slopes != 0]), "\n")
cat("log odds:", sprintf("%.6f,", predict(fit, all)[1:3]), "\n")
greatest <- max(abs(crossprod(x, residuals(glm(y ~ all[, 1:2], binomial), "response")))) / n
cv <- do.call(cv.glmnet, c(settings, list(lambda = greatest * 0.8^(0:41) * 40 / 42, foldid = 1 + (0:(n - 1)) %% 10)))
cat("best penalty:", sprintf("%.9f", cv$lambda.min * 42 / 40), "with", cv$nzero[cv$index[1]] - 2, "indicators\n")
