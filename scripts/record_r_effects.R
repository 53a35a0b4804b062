# Records R's estimates and intervals for tests/cases/effects.csv. From the project's root:
#   Rscript scripts/record_r_effects.R
library(sandwich)

rows <- read.csv("tests/cases/effects.csv", stringsAsFactors = TRUE)
rows$kind <- relevel(rows$kind, names(which.max(table(rows$kind))))
exact <- glm.control(epsilon = 1e-12, maxit = 100)

limits <- function(fit, covariance, quantile, terms = names(coef(fit))[-1]) {
  estimate <- coef(fit)[terms]
  margin <- quantile * sqrt(diag(covariance))[terms]
  lapply(setNames(terms, terms), function(term) unname(estimate[term] + c(0, -1, 1) * margin[term]))
}
hc4 <- function(fit) limits(fit, vcovHC(fit, type = "HC4"), qt(0.975, df.residual(fit)))
jackknife <- function(fit, blocks, covariance) limits(fit, covariance, qt(0.975, length(unique(blocks)) - 1))

line <- lm(score ~ size + age + kind, rows)
logistic <- glm(passed ~ size + age + kind, binomial, rows, control = exact)
# A jackknife by one Newton step is that of the last weighted least-squares fit in glm.
root <- sqrt(logistic$weights)
weighted <- root * model.matrix(logistic)
working <- root * (logistic$linear.predictors + logistic$residuals)
one_step <- vcovJK(lm(working ~ 0 + weighted), cluster = rows$site, center = "estimate")
dimnames(one_step) <- dimnames(vcov(logistic))
fifth <- (rank(rows$day) - 1) %/% (nrow(rows) / 5)

# A multinomial logit is a Poisson model with an intercept for each row.
long <- merge(cbind(rows, row = factor(seq_len(nrow(rows)))), data.frame(class = levels(rows$grade)))
long$class <- relevel(factor(long$class), names(which.max(table(rows$grade))))
long$chosen <- as.numeric(as.character(long$class) == as.character(long$grade))
others <- levels(long$class)[-1]
for (class in others) for (input in c("size", "age")) long[[paste(input, class)]] <- long[[input]] * (long$class == class)
terms <- sprintf("`%s`", outer(c("size", "age"), others, paste))
multinomial <- glm(reformulate(c("row", "class", terms), "chosen"), poisson, long, control = exact)

answers <- list(
  versions = paste(R.version.string, "with sandwich", packageVersion("sandwich")),
  plain = hc4(line),
  logs = hc4(lm(log(price) ~ log(size) + age + kind, rows)),
  groups = jackknife(line, rows$site, vcovJK(line, cluster = rows$site, center = "estimate")),
  time = jackknife(line, fifth, vcovJK(line, cluster = fifth, center = "estimate")),
  classes = limits(logistic, vcov(logistic), qnorm(0.975)),
  classes_in_groups = jackknife(logistic, rows$site, one_step),
  several_classes = limits(multinomial, vcov(multinomial), qnorm(0.975), terms)
)
jsonlite::write_json(answers, "tests/fixtures/r_effects.json", digits = NA, auto_unbox = TRUE, pretty = TRUE)
