# Writes charts.csv, and in path.csv the adaptive lasso's path on it by glmnet (5.0 wrote them).
# Run it in this folder.
library(glmnet)
set.seed(7)
n <- 150; p <- 6
x <- round(matrix(rnorm(n * p), n) + rnorm(n) / 2, 2)
y <- rbinom(n, 1, plogis(-0.5 + x %*% c(1.5, -1, 0.5, 0, 0, 0)))
write.csv(data.frame(y, x), "charts.csv", row.names = FALSE, quote = FALSE)

z <- scale(x) * sqrt(n / (n - 1))
fit <- function(...) {
  glmnet(z, y, "binomial", standardize = FALSE, control = list(thresh = 1e-16), ...)
}
w <- 1 / abs(as.vector(fit(alpha = 0, lambda = p / n)$beta))
lambda <- max(abs(crossprod(z, y - mean(y))) / (n * w)) * 1e-3^seq(0, 1, length.out = 100)
# glmnet rescales the weights to a mean of 1.
path <- fit(penalty.factor = w, lambda = lambda * mean(w))
slopes <- t(as.matrix(path$beta))
bic <- deviance(path) + log(n) * (1 + rowSums(abs(slopes) > 1e-10))
write.csv(round(data.frame(lambda, bic, intercept = path$a0, slopes), 8), "path.csv", row.names = FALSE, quote = FALSE)
