# Writes the values that tests/test_r.py expects. From the repository's root: Rscript tests/r/expected.R
# It needs only base R. The covariates are arbitrary numbers, with gaps.
library(splines)
here <- function(name) file.path("tests/r", name)
save <- function(rows, name) write.csv(do.call(rbind, rows), here(name), row.names = FALSE, na = "")

all <- read.csv("data/stored/measurements.csv")
all <- all[all$selected == "True" & !is.na(all$value), ]
gold <- read.csv("data/gold/usim.csv")
covariates <- read.csv(here("covariates.csv"), check.names = FALSE)
pick <- function(set, metric, column = "value") {
  rows <- all[all$substitute_set == set & all$metric == metric, ]
  rows[[column]][match(gold$lemma, rows$lemma)]
}
data <- cbind(gold, covariates[match(gold$lemma, covariates$lemma), -1])
data <- within(data, {
  gold <- Umid
  pos <- sub(".*[.]", "", lemma)
})
data$clust <- data$SEP_LEXSUB <- pick("LEXSUB", "SEP")
data$poly <- pick("LEXSUB", "SEP", "k")
data$VR_LEXSUB <- pick("LEXSUB", "VR")
data$VR_CLLS <- pick("CLLS", "VR")
rownames(data) <- data$lemma

glance <- tidy <- augment <- list()
for (text in readLines(here("formulas.txt"))) {
  formula <- as.formula(text)
  rows <- data[complete.cases(data[intersect(all.vars(formula), names(data))]), ]
  fit <- lm(formula, rows)
  s <- summary(fit)
  if (!is.null(fit$offset)) {
    # summary.lm of R 4.2 counts an offset as explained. Moving it to the left gives anova()'s F.
    x <- model.matrix(fit)
    y <- model.response(fit$model) - fit$offset
    moved <- summary(if (ncol(x) == 1 && "(Intercept)" %in% colnames(x)) lm(y ~ 1) else if (attr(terms(fit), "intercept")) lm(y ~ x[, -1]) else lm(y ~ x - 1))
    s[c("fstatistic", "r.squared", "adj.r.squared")] <- lapply(c("fstatistic", "r.squared", "adj.r.squared"), function(name) moved[[name]])
  }
  f <- if (is.null(s$fstatistic)) rep(NA, 3) else unname(s$fstatistic)
  glance[[text]] <- data.frame(
    formula = text, n = nobs(fit), f = f[1], p_value = pf(f[1], f[2], f[3], lower.tail = FALSE),
    r_squared = s$r.squared, adj_r_squared = s$adj.r.squared, sigma = s$sigma, aic = AIC(fit), bic = BIC(fit),
    lemmas = paste(c("all but", setdiff(data$lemma, rownames(fit$model))), collapse = " ")
  )
  kept <- !is.na(coef(fit))
  x <- model.matrix(fit)[, kept, drop = FALSE]
  bread <- solve(crossprod(x))
  hc3 <- sqrt(diag(bread %*% crossprod(x * resid(fit) / (1 - hatvalues(fit))) %*% bread))
  if (any(hatvalues(fit) > 1 - 1e-8)) hc3 <- NA
  table <- cbind(coef(s), confint(fit)[kept, , drop = FALSE], hc3)
  colnames(table) <- c("estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high", "hc3")
  tidy[[text]] <- data.frame(formula = text, term = rownames(table), table)
  if (text %in% c("gold ~ poly * clust", "gold ~ clust - 1", "gold ~ clust + log(frequency)")) {
    left_out <- sapply(seq_len(nrow(rows)), function(i) predict(lm(formula, rows[-i, ]), rows[i, ]))
    augment[[text]] <- data.frame(
      formula = text, lemma = rows$lemma, fitted = fitted(fit), residual = resid(fit), leverage = hatvalues(fit),
      std_residual = rstandard(fit), cooks_distance = cooks.distance(fit), loo_fitted = left_out
    )
  }
}
save(glance, "glance.csv")
save(tidy, "tidy.csv")
save(augment, "augment.csv")

nested <- list(
  c("gold ~ poly", "gold ~ poly * clust"), c("gold ~ clust", "gold ~ poly(clust, 2) + poly"),
  c("gold ~ poly", "gold ~ factor(poly)"), c("gold ~ clust", "gold ~ clust + log(frequency)")
)
save(lapply(nested, function(pair) {
  rows <- data[complete.cases(data[all.vars(as.formula(pair[2]))]), ]
  test <- anova(lm(pair[1], rows), lm(pair[2], rows))[2, ]
  data.frame(smaller = pair[1], larger = pair[2], n = nrow(rows), df = test$Df, f = test$F, p_value = test[[6]])
}), "anova.csv")

new <- data.frame(lemma = c("a.n", "b.v", "c.a"), clust = c(0.2, 0.55, 0.9), poly = c(2, 4, 9), pos = c("n", "v", "a"))
predicting <- c(
  "gold ~ clust", "gold ~ poly * clust", "gold ~ poly(clust, 2) + pos", "gold ~ scale(clust) + log(poly)",
  "gold ~ ns(clust, 3)", "gold ~ bs(clust, df = 4) + pmin(poly, 5)", "gold ~ C(factor(pos, c('a', 'n', 'r', 'v')), contr.sum) + clust",
  "gold ~ cut(poly, c(0, 3, Inf)) * clust", "gold ~ poly + offset(clust)", "gold ~ clust:poly + pos:poly"
)
save(lapply(predicting, function(text) {
  limits <- suppressWarnings(predict(lm(text, data), new, interval = "prediction"))
  data.frame(formula = text, new, predicted = limits[, 1], pred_low = limits[, 2], pred_high = limits[, 3])
}), "predict.csv")

# Missing values and rounding. R gets every lemma, and is fitted again on those that it kept.
gaps <- read.csv(here("gaps.csv"), na.strings = "")
data <- cbind(data, gaps[match(data$lemma, gaps$lemma), -1])
save(lapply(readLines(here("gaps.txt")), function(text) {
  fit <- lm(text, data)
  kept <- rownames(fit$model)
  refit <- lm(text, data[kept, ])
  data.frame(
    formula = text, term = names(coef(refit)), estimate = coef(refit), std_error = coef(summary(refit))[, 2],
    same_on_all = isTRUE(all.equal(coef(fit), coef(refit))), dropped = paste(setdiff(data$lemma, kept), collapse = " ")
  )
}), "gaps-tidy.csv")
