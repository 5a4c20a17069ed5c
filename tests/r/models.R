# Writes the values that tests/test_r_models.py expects: families, weights and random effects.
# From the repository's root: Rscript tests/r/models.R. It needs lme4, glmmTMB, sandwich and car.
suppressMessages({
  library(splines)
  library(lme4)
  library(glmmTMB)
})
here <- function(name) file.path("tests/r", name)
save <- function(rows, name) write.csv(do.call(rbind, rows), here(name), row.names = FALSE, na = "")

# Six simulated data sets, whose lemmas are spelt alike. `coarse` has shares of 0 and 1; `batch` is noise.
set.seed(3)
data <- expand.grid(word = sprintf("w%02d", 1:16), dataset = letters[1:6], stringsAsFactors = FALSE)
data <- within(data, {
  pos <- rep(c("a", "n", "r", "v"), 24)
  lemma <- paste(word, pos, sep = ".")
  clust <- round(runif(96, 0.2, 0.9), 3)
  poly <- sample(2:8, 96, TRUE)
  ratings <- sample(30:200, 96, TRUE)
  se <- round(runif(96, 0.02, 0.08), 3)
  batch <- rep(c("p", "q", "r", "s", "t", "u"), 16)
})
group <- match(data$dataset, letters)
linear <- with(data, rnorm(6, sd = 0.5)[group] + (2 + rnorm(6, sd = 1.5)[group]) * (clust - 0.5) - 0.05 * poly)
mean <- plogis(linear + c(0.2, -0.2, 0.1, -0.1))
data$share <- round(rbeta(96, 25 * mean, 25 * (1 - mean)), 3)
data$coarse <- round(3 * data$share) / 3
write.csv(data[-1], here("simulated.csv"), row.names = FALSE)
data$gold <- data$share
new <- data.frame(
  lemma = c("x.n", "y.v", "z.a"), pos = c("n", "v", "a"), dataset = c("a", "c", "f"), batch = "q",
  clust = c(0.05, 0.5, 0.97), poly = c(2, 4, 9), ratings = c(40, 100, 250), se = c(0.03, 0.05, 0.1)
)
write.csv(new, here("simulated-new.csv"), row.names = FALSE)

fit_one <- function(text, family, weights, reml = TRUE) {
  formula <- as.formula(text)
  data$w <- if (weights == "") 1 else eval(str2lang(weights), data)
  if (family == "beta") {
    data$coarse <- (data$coarse * 95 + 0.5) / 96
    data$w <- data$w / mean(data$w)
    tight <- glmmTMBControl(optimizer = optim, optArgs = list(method = "BFGS"), optCtrl = list(reltol = 1e-15, maxit = 1e4))
    glmmTMB(formula, data, beta_family(), weights = w, control = tight)
  } else if (family == "quasibinomial") {
    # summary() uses the working weights of the step before the last, so a second fit starts at the estimate.
    first <- glm(formula, quasibinomial, data, weights = w, epsilon = 1e-14, maxit = 100)
    glm(formula, quasibinomial, data, weights = w, start = coef(first))
  } else if (length(findbars(formula))) {
    tight <- lmerControl("bobyqa", optCtrl = list(rhoend = 1e-10), check.conv.singular = "ignore")
    lmer(formula, data, REML = reml, weights = w, control = tight)
  } else {
    lm(formula, data, weights = w)
  }
}
estimates <- function(fit) if (inherits(fit, "lm")) coef(fit) else if (inherits(fit, "merMod")) fixef(fit) else fixef(fit)$cond
covariance <- function(fit) as.matrix(if (inherits(fit, "glmmTMB")) vcov(fit)$cond else vcov(fit))

# The test of `smaller` against `larger` that anova() makes; and, for lm and glm, the HC3 Wald test.
compare <- function(smaller, larger, family, weights) {
  small <- fit_one(smaller, family, weights, reml = FALSE)
  large <- fit_one(larger, family, weights, reml = FALSE)
  if (!inherits(large, "lm")) {
    df <- attr(logLik(large), "df") - attr(logLik(small), "df")
    chi <- 2 * as.numeric(logLik(large) - logLik(small))
    return(data.frame(statistic = chi, df = df, p_value = pchisq(chi, df, lower.tail = FALSE), hc3_f = NA, hc3_p = NA))
  }
  test <- anova(small, large, test = "F")[2, ]
  dropped <- diag(length(coef(large)))[!names(coef(large)) %in% names(coef(small)), , drop = FALSE]
  wald <- car::linearHypothesis(large, dropped, vcov. = sandwich::vcovHC(large, "HC3"), test = "F")[2, ]
  data.frame(statistic = test$F, df = test$Df, p_value = test[["Pr(>F)"]], hc3_f = wald$F, hc3_p = wald[["Pr(>F)"]])
}
without_terms <- function(text) {
  formula <- as.formula(text)
  fixed <- terms(nobars(formula))
  offsets <- vapply(as.list(attr(fixed, "variables"))[1 + attr(fixed, "offset")], deparse, "")
  bars <- vapply(findbars(formula), function(bar) paste0("(", deparse(bar), ")"), "")
  paste(deparse(formula[[2]]), "~", paste(c(attr(fixed, "intercept"), offsets, bars), collapse = " + "))
}

models <- read.csv(here("models.txt"), sep = ";")
glance <- tidy <- augment <- predicted <- list()
for (i in seq_len(nrow(models))) {
  text <- models$formula[i]
  family <- models$family[i]
  weights <- models$weights[i]
  fit <- fit_one(text, family, weights)
  likelihood <- fit_one(text, family, weights, reml = FALSE)
  mixed <- inherits(fit, "merMod")
  labels <- attr(terms(nobars(as.formula(text))), "term.labels")
  overall <- if (length(labels)) {
    compare(without_terms(text), text, family, weights)
  } else {
    data.frame(statistic = NA, df = 0, p_value = NA, hc3_f = NA, hc3_p = NA)
  }
  glance[[i]] <- data.frame(
    case = i, overall, aic = AIC(likelihood), bic = BIC(likelihood),
    sigma = if (family == "gaussian") sigma(fit) else NA, precision = if (family == "beta") sigma(fit) else NA,
    dispersion = if (family == "quasibinomial") summary(fit)$dispersion else NA, singular = mixed && isSingular(fit)
  )
  error <- sqrt(diag(covariance(fit)))
  df <- if (inherits(fit, "lm")) df.residual(fit) else Inf
  rows <- data.frame(
    case = i, term = names(estimates(fit)), estimate = estimates(fit), std_error = error,
    p_value = 2 * pt(-abs(estimates(fit) / error), df), conf_high = estimates(fit) + qt(0.975, df) * error,
    hc3 = if (inherits(fit, "lm")) sqrt(diag(sandwich::vcovHC(fit, "HC3"))) else NA, vif = NA
  )
  if (length(labels) > 1 && family != "beta" && "(Intercept)" %in% rows$term) {
    rows$vif <- c(NA, as.matrix(suppressMessages(car::vif(fit)))[attr(model.matrix(fit), "assign"), 1])
  }
  if (mixed) {
    parts <- as.data.frame(VarCorr(fit))
    parts <- parts[parts$grp != "Residual", ]
    group <- sub("pos:dataset", "dataset:pos", sub("[.]1$", "", parts$grp))
    term <- ifelse(is.na(parts$var2), sprintf("sd(%s | %s)", parts$var1, group), sprintf("cor(%s, %s | %s)", parts$var1, parts$var2, group))
    rows <- rbind(rows, data.frame(case = i, term, estimate = parts$sdcor, std_error = NA, p_value = NA, conf_high = NA, hc3 = NA, vif = NA))
  }
  tidy[[i]] <- rows
  rows <- data.frame(case = i, fitted = fitted(fit), leverage = NA, cooks_distance = NA, std_residual = NA)
  if (family != "beta") rows[c("leverage", "cooks_distance")] <- cbind(hatvalues(fit), cooks.distance(fit))
  if (inherits(fit, "lm")) rows$std_residual <- rstandard(fit)
  augment[[i]] <- rows[c(1, 30, 60, 96), ]
  new$w <- if (weights == "") 1 else eval(str2lang(weights), new)
  limits <- if (class(fit)[1] == "lm") {
    predict(fit, new, interval = "prediction", weights = new$w)
  } else {
    cbind(predict(fit, new, type = "response"), NA, NA)
  }
  predicted[[i]] <- data.frame(case = i, predicted = limits[, 1], pred_low = limits[, 2], pred_high = limits[, 3])
}
save(glance, "models-glance.csv")
save(tidy, "models-tidy.csv")
save(augment, "models-augment.csv")
save(predicted, "models-predict.csv")

nested <- list(
  c("gold ~ poly", "gold ~ poly * clust", "gaussian", "ratings"),
  c("gold ~ clust", "gold ~ clust + pos", "gaussian", ""),
  c("gold ~ poly", "gold ~ poly * clust", "quasibinomial", "ratings"),
  c("gold ~ poly", "gold ~ poly * clust", "beta", ""),
  c("gold ~ clust", "gold ~ clust + pos", "beta", "ratings"),
  c("gold ~ poly + (1 | dataset)", "gold ~ poly * clust + (1 | dataset)", "gaussian", ""),
  c("gold ~ clust + (1 | dataset)", "gold ~ clust + (clust | dataset)", "gaussian", "ratings"),
  c("gold ~ clust", "gold ~ clust + (1 | dataset)", "gaussian", "")
)
save(lapply(nested, function(case) {
  data.frame(smaller = case[1], larger = case[2], family = case[3], weights = case[4], do.call(compare, as.list(case)))
}), "models-anova.csv")

# The slope of clust at a value of poly is its coefficient once poly is centred there.
save(lapply(c("gaussian", "quasibinomial", "beta"), function(family) {
  do.call(rbind, lapply(quantile(data$poly, c(0.1, 0.5, 0.9), type = 1), function(at) {
    fit <- fit_one(sprintf("gold ~ clust * I(poly - %d) + pos", at), family, "ratings")
    data.frame(family, poly = at, estimate = estimates(fit)[["clust"]], std_error = sqrt(covariance(fit)[2, 2]))
  }))
}), "models-slopes.csv")
