# Writes the values that tests/test_r_correlations.py expects.
# From the repository's root: Rscript tests/r/correlations.R
here <- function(name) file.path("tests/r", name)
save <- function(rows, name) write.csv(do.call(rbind, rows), here(name), row.names = FALSE, na = "")

all <- read.csv("data/stored/measurements.csv")
all <- all[all$selected == "True" & !is.na(all$value), ]
gold <- read.csv("data/gold/usim.csv")
pick <- function(set, metric, column = "value") {
  rows <- all[all$substitute_set == set & all$metric == metric, ]
  rows[[column]][match(gold$lemma, rows$lemma)]
}

# cor.test has no exact p for ties, so every order is listed.
orders <- function(n) {
  if (n == 1) return(matrix(1))
  shorter <- orders(n - 1)
  do.call(rbind, lapply(seq_len(n), function(first) cbind(first, shorter + (shorter >= first))))
}
enumerated <- function(x, y) {
  a <- rank(x) - mean(rank(x))
  products <- matrix(rank(y)[orders(length(y))], ncol = length(y)) %*% a
  mean(abs(products) >= abs(sum(a * rank(y))) - 1e-9)
}

bands <- list(low = c(2, 4.3), mid = c(4.3, 6.6), high = c(6.6, 9))
measures <- unique(all[c("substitute_set", "metric")])
banded <- partial <- list()
for (name in c("Umid", "Uiaa")) {
  for (i in seq_len(nrow(measures))) {
    set <- measures$substitute_set[i]
    metric <- measures$metric[i]
    d <- na.omit(data.frame(x = pick(set, metric), k = pick(set, metric, "k"), y = gold[[name]]))
    key <- data.frame(gold = name, substitute_set = set, metric = metric)
    rho <- cor(resid(lm(rank(x) ~ rank(k), d)), resid(lm(rank(y) ~ rank(k), d)))
    t <- rho * sqrt((nrow(d) - 3) / (1 - rho^2))
    partial[[length(partial) + 1]] <- cbind(key, n = nrow(d), rho = rho, p_value = 2 * pt(-abs(t), nrow(d) - 3))
    for (band in names(bands)) {
      b <- d[d$k >= bands[[band]][1] & d$k < bands[[band]][2], ]
      if (nrow(b) < 5) next
      test <- cor.test(b$x, b$y, method = "spearman", exact = FALSE)
      exact <- nrow(b) <= 9 && !anyDuplicated(b$x) && !anyDuplicated(b$y)
      banded[[length(banded) + 1]] <- cbind(
        key, band = band, n = nrow(b), rho = unname(test$estimate), p_t = test$p.value,
        p_value = if (nrow(b) <= 9) enumerated(b$x, b$y) else test$p.value,
        p_exact = if (exact) cor.test(b$x, b$y, method = "spearman")$p.value else NA
      )
    }
  }
}
holm <- function(rows) {
  table <- do.call(rbind, rows)
  list(cbind(table, p_holm = ave(table$p_value, table$gold, FUN = function(p) p.adjust(p, "holm"))))
}
save(holm(banded), "correlations.csv")
save(holm(partial), "partial.csv")

set.seed(1)
save(lapply(rep(5:9, 3), function(n) {
  y <- order(order(seq_len(n) + rnorm(n, sd = 2)))
  data.frame(ranks = paste(y, collapse = " "), p_exact = cor.test(seq_len(n), y, method = "spearman")$p.value)
}), "exact.csv")
