# The first column is the outcome. ranger grows these trees faster from a dense matrix.
library(ranger)
cells <- as.matrix(Matrix::readMM("features.mtx"))
is_case <- cells[, 1] == 1
features <- cells[, -1]
colnames(features) <- paste0("x", seq_len(ncol(features)))
set.seed(1)
fold <- ave(seq_along(is_case), is_case, FUN = function(rows) sample(rep_len(1:5, length(rows))))
auc <- function(held) {
  forest <- ranger(x = features[!held, ], y = factor(is_case[!held]), num.trees = 100, num.threads = 2,
                   probability = TRUE, min.node.size = 1, oob.error = FALSE, verbose = FALSE)
  ranks <- rank(predict(forest, features[held, ], num.threads = 2)$predictions[, "TRUE"])
  cases <- sum(is_case[held])
  (mean(ranks[is_case[held]]) - (cases + 1) / 2) / (sum(held) - cases)
}
seconds <- system.time(found <- mean(sapply(1:5, function(at) auc(fold == at))))[["elapsed"]]
answer <- c(length(is_case), sum(is_case), ncol(features), found)
cat(sprintf('{"seconds": %f, "answer": [%s]}', seconds, paste(answer, collapse = ", ")))
