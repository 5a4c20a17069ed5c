# Writes the values that tests/test_r_models.py expects: families, weights and random effects.
# From the repository's root: Rscript tests/r/models.R. It needs lme4, lmerTest, pbkrtest,
# glmmTMB, metafor, sandwich and car.
suppressMessages({
  library(splines)
  library(lme4)
  library(metafor)
  library(glmmTMB)
})
here <- function(name) file.path("tests/r", name)
save <- function(rows, name) write.csv(format_numbers(do.call(rbind, rows)), here(name), row.names = FALSE, na = "")
format_numbers <- function(table) as.data.frame(lapply(table, function(x) if (is.double(x)) signif(x, 12) else x))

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

fit_one <- function(text, family, weights, se = "", reml = TRUE) {
  formula <- as.formula(text)
  data$w <- if (weights == "") 1 else eval(str2lang(weights), data)
  if (se != "") {
    frame <- model.frame(formula, data)
    y <- as.numeric(model.response(frame)) - if (is.null(model.offset(frame))) 0 else model.offset(frame)
    meta <- rma(y, sei = data[[se]], mods = model.matrix(formula, data)[, -1], test = "knha",
                method = if (reml) "REML" else "ML", control = list(threshold = 1e-12))
    # The weighted lm stands in where metafor has no method, and is checked against it here.
    data$w <- 1 / (data[[se]]^2 + meta$tau2)
    fit <- structure(lm(formula, data, weights = w), meta = meta)
    stopifnot(all.equal(unname(vcov(fit)), unname(vcov(meta))), all.equal(unname(coef(fit)), unname(coef(meta))))
    fit
  } else if (family == "beta") {
    data$coarse <- (data$coarse * 95 + 0.5) / 96
    data$w <- data$w / mean(data$w)
    tight <- glmmTMBControl(optimizer = optim, optArgs = list(method = "BFGS"), optCtrl = list(reltol = 1e-15, maxit = 1e4))
    glmmTMB(formula, data, beta_family(), weights = w, control = tight)
  } else if (family != "gaussian") {
    # summary() uses the working weights of the step before the last, so a second fit starts at the estimate.
    first <- suppressWarnings(glm(formula, family, data, weights = w, epsilon = 1e-14, maxit = 100))
    suppressWarnings(glm(formula, family, data, weights = w, start = coef(first), epsilon = 1e-14))
  } else if (length(findbars(formula))) {
    tight <- lmerControl("bobyqa", optCtrl = list(rhoend = 1e-10), check.conv.singular = "ignore")
    lmer(formula, data, REML = reml, weights = w, control = tight)
  } else {
    lm(formula, data, weights = w)
  }
}
is_mixed <- function(fit) inherits(fit, "merMod")
is_beta <- function(fit) inherits(fit, "glmmTMB")
estimates <- function(fit) if (is_mixed(fit)) fixef(fit) else if (is_beta(fit)) fixef(fit)$cond else coef(fit)
residual_df <- function(fit) nobs(fit) - length(estimates(fit))
likelihood <- function(fit) if (is.null(attr(fit, "meta"))) fit else attr(fit, "meta")

# pbkrtest ignores weights, so they are put into its variance of the response.
mixed_variance <- function(fit) {
  parts <- pbkrtest::get_SigmaG(fit)
  residual <- Matrix::Diagonal(x = 1 / weights(fit))
  parts$Sigma <- parts$Sigma + sigma(fit)^2 * (residual - parts$G[[parts$n.ggamma]])
  parts$G[[parts$n.ggamma]] <- residual
  parts
}
kenward_roger <- function(fit) pbkrtest:::vcovAdj_internal(vcov(fit), mixed_variance(fit), getME(fit, "X"))

# The working regression of a beta model, from section 2 of Ferrari and Cribari-Neto (2004).
working_lm <- function(fit) {
  mu <- fitted(fit)
  a <- mu * sigma(fit)
  b <- (1 - mu) * sigma(fit)
  slope <- sigma(fit) * mu * (1 - mu)
  spread <- trigamma(a) + trigamma(b)
  z <- (qlogis(fit$frame[[1]]) - digamma(a) + digamma(b)) / (slope * spread)
  lm(z ~ 0 + model.matrix(fit), weights = fit$frame[["(weights)"]] * slope^2 * spread)
}

# How each lemma's weighted response moves the coefficients.
projection <- function(fit) {
  if (is_mixed(fit)) {
    gls <- vcov(fit) %*% t(getME(fit, "X")) %*% solve(mixed_variance(fit)$Sigma)
    return(as.matrix(gls) %*% diag(1 / sqrt(weights(fit))))
  }
  if (is_beta(fit)) fit <- working_lm(fit)
  x <- model.matrix(fit) * sqrt(fit$weights)
  solve(crossprod(x), t(x))
}

# `errors` is "classical", "HC3", or "default": HC3 with effective degrees of freedom.
covariance <- function(fit, errors) {
  if (is_mixed(fit)) {
    adjusted <- as.matrix(kenward_roger(fit))
    excess <- weights(fit) * (resid(fit) / (1 - hatvalues(fit)))^2 - sigma(fit)^2
    return(if (errors == "classical") adjusted else adjusted + projection(fit) %*% (excess * t(projection(fit))))
  }
  if (errors != "classical") return(sandwich::vcovHC(if (is_beta(fit)) working_lm(fit) else fit, "HC3"))
  if (is_beta(fit)) vcov(fit)$cond * nobs(fit) / residual_df(fit) else vcov(fit)
}
wald <- function(fit, rows, errors) {
  q <- nrow(rows)
  difference <- rows %*% estimates(fit)
  f <- drop(t(difference) %*% solve(rows %*% covariance(fit, errors) %*% t(rows), difference)) / q
  df <- if (errors == "classical" && family(fit)$family == "binomial") Inf else residual_df(fit)
  if (is_mixed(fit)) {
    adjusted <- pbkrtest:::.KR_adjust(kenward_roger(fit), vcov(fit), rows, fixef(fit), 0)
    f <- f * adjusted$F.scaling
    df <- adjusted$ddf
  }
  if (errors == "default") {
    leverage <- hat(t(rows %*% projection(fit)), intercept = FALSE)
    df <- min(df, residual_df(fit), q * (q + 1) / (2 * sum(leverage^2)))
  }
  result(f, q, df)
}
result <- function(f, df, df_residual) {
  data.frame(statistic = f, df, df_residual, p_value = pf(f, df, df_residual, lower.tail = FALSE))
}
chi_squared <- function(statistic, df) {
  data.frame(statistic, df, df_residual = NA, p_value = pchisq(statistic, df, lower.tail = FALSE))
}
rao <- function(fit, smaller, larger) {
  x <- model.matrix(fit)
  refit <- function(columns) {
    first <- glm(fit$y ~ 0 + x[, columns], binomial, weights = fit$prior.weights, epsilon = 1e-14)
    glm(fit$y ~ 0 + x[, columns], binomial, weights = fit$prior.weights, start = coef(first), epsilon = 1e-14, x = TRUE)
  }
  test <- suppressWarnings(anova(refit(smaller), refit(larger), test = "Rao"))[2, ]
  chi_squared(test$Rao, test$Df)
}

# Wherever a package has the test, it is that package's.
compare <- function(smaller, larger, family, weights, se, errors) {
  fit <- fit_one(larger, family, weights, se)
  small <- fit_one(smaller, family, weights)
  kept <- names(estimates(fit)) %in% names(estimates(small))
  rows <- diag(length(kept))[!kept, , drop = FALSE]
  if (!identical(findbars(as.formula(smaller)), findbars(as.formula(larger)))) {
    likelihoods <- lapply(c(smaller, larger), function(text) {
      logLik(fit_one(text, family, if (errors == "classical") weights else "", reml = FALSE))
    })
    chi_squared(2 * diff(as.numeric(likelihoods)), diff(sapply(likelihoods, attr, "df")))
  } else if (is_mixed(fit) && weights == "" && errors == "classical") {
    with(pbkrtest::KRmodcomp(fit, rows)$stats, result(Fstat, ndf, ddf))
  } else if (!inherits(fit, "lm") || errors == "default") {
    wald(fit, rows, errors)
  } else if (errors == "HC3") {
    with(car::linearHypothesis(fit, rows, vcov. = covariance(fit, errors), test = "F")[2, ], result(F, Df, Res.Df))
  } else if (se != "") {
    with(anova(attr(fit, "meta"), btt = which(!kept)), result(QM, QMdf[1], QMdf[2]))
  } else if (family == "binomial") {
    rao(fit, kept, TRUE)
  } else {
    with(anova(small, fit, test = "F")[2, ], result(F, Df, residual_df(fit)))
  }
}
without_terms <- function(text) {
  formula <- as.formula(text)
  fixed <- terms(nobars(formula))
  offsets <- vapply(as.list(attr(fixed, "variables"))[1 + attr(fixed, "offset")], deparse, "")
  bars <- vapply(findbars(formula), function(bar) paste0("(", deparse(bar), ")"), "")
  paste(deparse(formula[[2]]), "~", paste(c(attr(fixed, "intercept"), offsets, bars), collapse = " + "))
}
type_two <- function(fit, text, weights, errors) {
  fixed <- terms(nobars(as.formula(text)))
  labels <- attr(fixed, "term.labels")
  assign <- attr(model.matrix(fixed, data), "assign")
  tests <- if (class(fit)[1] == "lm" && errors != "default") {
    table <- suppressMessages(car::Anova(fit, white.adjust = if (errors == "HC3") "hc3" else FALSE))[labels, ]
    result(table[[grep("^F", names(table))]], table$Df, residual_df(fit))
  } else if (family(fit)$family == "quasibinomial" && errors == "classical") {
    with(car::Anova(fit, test.statistic = "F")[labels, ], result(`F value`, Df, residual_df(fit)))
  } else if (is_mixed(fit) && weights == "" && errors == "classical") {
    with(car::Anova(fit, test.statistic = "F"), result(F, Df, Df.res))
  } else {
    do.call(rbind, lapply(seq_along(labels), function(i) {
      above <- assign %in% car:::relatives(labels[i], labels, attr(fixed, "factors"))
      if (family(fit)$family == "binomial" && errors == "classical") return(rao(fit, !above & assign != i, !above))
      identity <- diag(length(assign))
      rows <- identity[above | assign == i, , drop = FALSE]
      if (any(above)) rows <- t(car:::ConjComp(identity[, above, drop = FALSE], t(rows), covariance(fit, errors)))
      wald(fit, rows, errors)
    }))
  }
  data.frame(term = labels, tests)
}
kinds_of_errors <- function(weights) c("classical", "HC3", if (weights != "") "default")

models <- read.csv(here("models.txt"), sep = ";")
glance <- tests <- tidy <- augment <- predicted <- list()
for (i in seq_len(nrow(models))) {
  text <- models$formula[i]
  family <- models$family[i]
  weights <- models$weights[i]
  se <- models$se[i]
  fit <- fit_one(text, family, weights, se)
  by_ml <- likelihood(fit_one(text, family, weights, se, reml = FALSE))
  labels <- attr(terms(nobars(as.formula(text))), "term.labels")
  glance[[i]] <- data.frame(
    case = i, aic = AIC(by_ml), bic = BIC(by_ml),
    sigma = if (family == "gaussian" && se == "") sigma(fit) else NA, precision = if (family == "beta") sigma(fit) else NA,
    dispersion = if (family == "quasibinomial") summary(fit)$dispersion else NA,
    tau2 = if (se == "") NA else attr(fit, "meta")$tau2, singular = is_mixed(fit) && isSingular(fit)
  )
  for (errors in kinds_of_errors(weights)) {
    if (length(labels)) {
      overall <- data.frame(term = "(overall)", compare(without_terms(text), text, family, weights, se, errors))
      tests[[length(tests) + 1]] <- data.frame(case = i, errors, rbind(overall, type_two(fit, text, weights, errors)))
    }
    estimate <- estimates(fit)
    error <- sqrt(diag(as.matrix(covariance(fit, errors))))
    df <- sapply(seq_along(estimate), function(j) wald(fit, diag(length(estimate))[j, , drop = FALSE], errors)$df_residual)
    rows <- data.frame(
      case = i, errors, term = names(estimate), estimate, std_error = error, df,
      p_value = 2 * pt(-abs(estimate / error), df), conf_high = estimate + qt(0.975, df) * error, vif = NA
    )
    if (is_mixed(fit) && weights == "" && errors == "classical") {
      table <- coef(summary(lmerTest::lmer(as.formula(text), data, control = lmerControl("bobyqa", check.conv.singular = "ignore")), ddf = "Kenward-Roger"))
      stopifnot(all.equal(unname(table[, c("Std. Error", "df")]), unname(cbind(error, df)[, ]), tolerance = 1e-4))
    }
    if (length(labels) > 1 && family != "beta" && "(Intercept)" %in% rows$term) {
      rows$vif <- c(NA, as.matrix(suppressMessages(car::vif(fit)))[attr(model.matrix(fit), "assign"), 1])
    }
    if (is_mixed(fit)) {
      parts <- as.data.frame(VarCorr(fit))
      parts <- parts[parts$grp != "Residual", ]
      group <- sub("pos:dataset", "dataset:pos", sub("[.]1$", "", parts$grp))
      term <- ifelse(is.na(parts$var2), sprintf("sd(%s | %s)", parts$var1, group), sprintf("cor(%s, %s | %s)", parts$var1, parts$var2, group))
      rows <- rbind(rows, data.frame(case = i, errors, term, estimate = parts$sdcor, std_error = NA, df = NA, p_value = NA, conf_high = NA, vif = NA))
    }
    tidy[[length(tidy) + 1]] <- rows
  }
  rows <- data.frame(case = i, fitted = fitted(fit), leverage = NA, cooks_distance = NA, std_residual = NA)
  if (family != "beta") rows[c("leverage", "cooks_distance")] <- cbind(hatvalues(fit), cooks.distance(fit))
  if (inherits(fit, "lm")) rows$std_residual <- rstandard(fit)
  augment[[i]] <- rows[c(1, 30, 60, 96), ]
  new$w <- if (weights == "") 1 else eval(str2lang(weights), new)
  if (se != "") new$w <- 1 / (new[[se]]^2 + attr(fit, "meta")$tau2)
  limits <- if (class(fit)[1] == "lm") {
    predict(fit, new, interval = "prediction", weights = new$w)
  } else {
    cbind(predict(fit, new, type = "response"), NA, NA)
  }
  predicted[[i]] <- data.frame(case = i, predicted = limits[, 1], pred_low = limits[, 2], pred_high = limits[, 3])
}
save(glance, "models-glance.csv")
save(tests, "models-tests.csv")
save(tidy, "models-tidy.csv")
save(augment, "models-augment.csv")
save(predicted, "models-predict.csv")

nested <- list(
  c("gold ~ poly", "gold ~ poly * clust", "gaussian", "ratings", ""),
  c("gold ~ clust", "gold ~ clust + pos", "gaussian", "", ""),
  c("gold ~ clust", "gold ~ clust + pos", "gaussian", "", "se"),
  c("gold ~ poly", "gold ~ poly * clust", "quasibinomial", "ratings", ""),
  c("I(gold > 0.45) ~ poly", "I(gold > 0.45) ~ poly * clust", "binomial", "", ""),
  c("gold ~ poly", "gold ~ poly * clust", "beta", "", ""),
  c("gold ~ clust", "gold ~ clust + pos", "beta", "ratings", ""),
  c("gold ~ poly + (1 | dataset)", "gold ~ poly * clust + (1 | dataset)", "gaussian", "", ""),
  c("gold ~ clust + (1 | dataset)", "gold ~ clust + (clust | dataset)", "gaussian", "ratings", ""),
  c("gold ~ clust", "gold ~ clust + (1 | dataset)", "gaussian", "", "")
)
save(lapply(nested, function(case) {
  do.call(rbind, lapply(kinds_of_errors(case[4]), function(errors) {
    test <- do.call(compare, as.list(c(case, errors)))
    data.frame(smaller = case[1], larger = case[2], family = case[3], weights = case[4], se = case[5], errors, test)
  }))
}), "models-anova.csv")

# The slope of clust at a value of poly is its coefficient once poly is centred there.
save(lapply(c("gaussian", "quasibinomial", "beta"), function(family) {
  do.call(rbind, lapply(quantile(data$poly, c(0.1, 0.5, 0.9), type = 1), function(at) {
    fit <- fit_one(sprintf("gold ~ clust * I(poly - %d) + pos", at), family, "ratings")
    do.call(rbind, lapply(kinds_of_errors("ratings"), function(errors) {
      test <- wald(fit, diag(length(estimates(fit)))[2, , drop = FALSE], errors)
      error <- sqrt(covariance(fit, errors)[2, 2])
      data.frame(family, errors, poly = at, estimate = estimates(fit)[["clust"]], std_error = error, p_value = test$p_value)
    }))
  }))
}), "models-slopes.csv")
