# metafor's pooled correlations, and plain ones by cor.test. Run from the repository's root.
library(metafor)

samples <- list(
  alike = list(rho = c(0.28, 0.30, 0.31, 0.32), n = c(40, 26, 46, 40)),
  spread = list(rho = c(-0.1, 0.55, 0.2, 0.7, 0.35), n = c(40, 26, 120, 15, 61)),
  two = list(rho = c(0.41, -0.05), n = c(40, 26)),
  negative = list(rho = c(-0.52, -0.3, -0.61, -0.2, -0.45, -0.7, -0.33), n = c(9, 200, 33, 48, 5, 71, 18))
)
pooled <- do.call(rbind, lapply(names(samples), function(name) {
  z <- escalc("ZCOR", ri = samples[[name]]$rho, ni = samples[[name]]$n)
  normal <- rma(yi, vi, data = z, method = "DL")
  knapp <- rma(yi, vi, data = z, method = "DL", test = "knha")
  data.frame(
    name, rhos = paste(samples[[name]]$rho, collapse = " "), ns = paste(samples[[name]]$n, collapse = " "),
    rho = tanh(normal$b[1]), tau2 = normal$tau2, i2 = normal$I2 / 100,
    conf_low = tanh(min(normal$ci.lb, knapp$ci.lb)), conf_high = tanh(max(normal$ci.ub, knapp$ci.ub)),
    p_value = max(normal$pval, knapp$pval)
  )
}))
write.csv(pooled, "tests/r/pooled.csv", row.names = FALSE)

measured <- subset(read.csv("data/stored/measurements.csv"), selected == "True" & !is.na(value))
gold <- read.csv("data/gold/usim.csv")
plain <- do.call(rbind, lapply(split(measured, measured[c("substitute_set", "metric")], drop = TRUE), function(rows) {
  both <- merge(rows, gold)
  do.call(rbind, lapply(c("Umid", "Uiaa"), function(name) {
    test <- cor.test(both$value, both[[name]], method = "spearman", exact = FALSE)
    data.frame(gold = name, rows[1, c("substitute_set", "metric")], n = nrow(both), rho = test$estimate, p_value = test$p.value)
  }))
}))
plain$p_holm <- ave(plain$p_value, plain$gold, FUN = function(p) p.adjust(p, "holm"))
write.csv(plain, "tests/r/plain.csv", row.names = FALSE)
