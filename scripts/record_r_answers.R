# Records what R computes on the bundled tables, for tests/test_r_parity.py.
#
#   micromamba create -p .peers -c conda-forge r-base r-neuralnet r-nnet r-jsonlite
#   .peers/bin/Rscript scripts/record_r_answers.R

library(neuralnet)

body <- read.csv("data/body.csv")
spam <- read.csv("data/spambase.csv")
mortality <- read.csv("data/us_mortality.csv")
seed_with <- function(seed, sampler = "Rejection") suppressWarnings(set.seed(seed, sample.kind = sampler))
confusion <- function(actual, predicted) unclass(unname(table(factor(actual, 0:1), factor(predicted + 0, 0:1))))

draws <- lapply(c(1, 42, -7, 2147483647), function(seed) {
  stream <- function(sampler) {
    seed_with(seed, sampler)
    list(runif = runif(3), rnorm = rnorm(3), shuffle = sample(9), few = sample(70000, 4), after = runif(1))
  }
  list(seed = seed, rejection = stream("Rejection"), rounding = stream("Rounding"))
})

tables <- list(
  mortality = as.data.frame(scale(mortality)),
  body = data.frame(scale(body[1:4]), male = as.numeric(body$sex == "M"), sex = body$sex)
)
net <- function(table, formula, seed, ...) {
  seed_with(seed)
  fit <- neuralnet(as.formula(formula), tables[[table]], ...)
  list(
    table = table, formula = formula, seed = seed, arguments = list(...),
    error = I(unname(fit$result.matrix["error", ])), steps = I(unname(fit$result.matrix["steps", ])),
    weights = lapply(fit$weights, unlist)
  )
}
curve <- function(...) net("mortality", "log_death_probability ~ age", ...)
lab_fits <- lapply(c(1, 2, 4, 5), function(size) curve(7235, hidden = size, act.fct = "tanh"))
variants <- list(
  curve(1),
  curve(1, hidden = 0),
  curve(2, hidden = 3, algorithm = "rprop-", threshold = 0.1),
  curve(3, hidden = 1, algorithm = "sag", threshold = 5),
  curve(3, hidden = 1, algorithm = "slr", threshold = 2),
  curve(4, hidden = 2, algorithm = "backprop", learningrate = 0.002, threshold = 0.3),
  curve(5, hidden = c(3, 2), act.fct = "tanh", threshold = 0.1),
  curve(6, hidden = 2, rep = 3, threshold = 0.1),
  curve(7, hidden = 1, startweights = c(0.1, -0.2, 0.3, 0.4), threshold = 0.1),
  curve(8, hidden = 2, act.fct = "tanh", linear.output = FALSE, threshold = 0.1),
  net("body", "male ~ height_cm + wrists_cm", 9, hidden = 2, err.fct = "ce", linear.output = FALSE, threshold = 0.5),
  net("body", "sex ~ height_cm + wrists_cm", 10, hidden = 2, linear.output = FALSE, threshold = 0.5),
  net("body", "height_cm + ankles_cm ~ wrists_cm", 11, hidden = 2, threshold = 0.5)
)

# The options of the paper, each on both tables. A function is recorded by its name, which the tests know too.
# R hands an error function its y under another name, so that is the first of the dots.
functions <- list(
  softplus = function(x) log(1 + exp(x)),
  steep = function(x) 1 / (1 + exp(-2 * x)),
  linex = function(x, ...) exp(x - ..1) - x + ..1 - 1,
  deviance = function(x, ...) -(..1 * log(x) + (1 - ..1) * log(1 - x))
)
shown_rows <- c(1, 40, 120)
option <- function(table, formula, seed, arguments) {
  given <- lapply(arguments, function(x) if (is.character(x) && x %in% names(functions)) functions[[x]] else x)
  seed_with(seed)
  fit <- do.call(neuralnet, c(list(as.formula(formula), tables[[table]], likelihood = TRUE), given))
  result <- function(row) I(unname(fit$result.matrix[row, ]))
  list(
    table = table, formula = formula, seed = seed, arguments = arguments,
    error = result("error"), steps = result("steps"), aic = result("aic"), bic = result("bic"),
    weights = lapply(fit$weights, unlist),
    outputs = unname(fit$net.result[[1]][shown_rows, , drop = FALSE]),
    generalized_weights = unname(fit$generalized.weights[[1]][shown_rows, , drop = FALSE])
  )
}
on_curve <- function(seed, ...) option("mortality", "log_death_probability ~ age", seed, list(...))
on_people <- function(seed, ...) option("body", "male ~ height_cm + wrists_cm", seed, list(..., linear.output = FALSE))
on_both <- function(seed, ...) list(on_curve(seed, ..., threshold = 0.5), on_people(seed, ..., threshold = 1))
paper_options <- c(
  on_both(1, hidden = 2, exclude = c(5, 1)),
  on_both(2, hidden = 2, exclude = c(3, 1), rep = 2),
  on_both(3, hidden = 2, exclude = c(4, 1, 7), constant.weights = c(0.5, -1)),
  on_both(4, hidden = c(2, 2), exclude = rbind(c(1, 1, 2), c(2, 3, 1), c(3, 1, 1))),
  on_both(5, hidden = 2, exclude = rbind(c(1, 2, 1), c(2, 1, 1)), constant.weights = c(1.5, -0.5)),
  on_both(6, hidden = 2, exclude = 3, algorithm = "backprop", learningrate = 0.005),
  list(on_curve(7, hidden = 1, exclude = 1, startweights = c(0.1, -0.2, 0.3), threshold = 0.5)),
  on_both(8, hidden = 2, learningrate.limit = list(min = 1e-3, max = 0.05)),
  on_both(9, hidden = 2, learningrate.limit = list(min = 1e-4, max = 1)),
  on_both(10, hidden = 2, learningrate.factor = list(minus = 0.3, plus = 1.5)),
  on_both(11, hidden = 2, algorithm = "rprop-", learningrate.limit = c(1e-3, 0.05), learningrate.factor = c(0.7, 1.1)),
  list(
    on_curve(12, hidden = 1, learningrate.limit = list(min = 0.15, max = 0.5), threshold = 12),
    on_curve(3, hidden = 1, algorithm = "sag", learningrate.limit = c(1e-3, 0.05), threshold = 8),
    on_curve(3, hidden = 1, algorithm = "slr", learningrate.limit = c(1e-3, 0.2), exclude = 1, threshold = 5)
  ),
  on_both(13, hidden = 2, act.fct = "softplus"),
  on_both(14, hidden = c(3, 2), act.fct = "steep"),
  on_both(15, hidden = 2, err.fct = "linex"),
  on_both(16, hidden = 2, act.fct = "steep", err.fct = "linex", algorithm = "backprop", learningrate = 0.002),
  on_both(17, hidden = 2, act.fct = "tanh"),
  list(
    on_people(18, hidden = 2, err.fct = "deviance", threshold = 1),
    on_people(19, hidden = 2, err.fct = "ce", act.fct = "steep", threshold = 2),
    on_people(20, hidden = 0, err.fct = "ce", threshold = 0.01),
    option("body", "sex ~ height_cm + wrists_cm", 21, list(hidden = c(3, 2), err.fct = "ce", linear.output = FALSE, threshold = 5))
  )
)
# R gives these constants to the weights in their own order, not in that of the rows.
unsorted <- on_curve(1, hidden = 2, exclude = rbind(c(2, 3, 1), c(1, 2, 1)), constant.weights = c(10, 20), threshold = 1e9)

sex_lab <- function() {
  seed_with(123)
  rows <- sample(nrow(body), round(0.8 * nrow(body)))
  raw <- as.matrix(body[1:4])
  X <- scale(raw, colMeans(raw[rows, ]), apply(raw[rows, ], 2, sd))
  y <- tables$body$male
  seed_with(123)
  first <- rbind(0, matrix(rnorm(20, sd = 0.1), 4, byrow = TRUE))
  second <- c(0, rnorm(5, sd = 0.1))
  losses <- numeric(5000)
  for (epoch in seq_along(losses)) {
    hidden <- plogis(cbind(1, X[rows, ]) %*% first)
    p <- drop(plogis(cbind(1, hidden) %*% second))
    losses[epoch] <- -mean(dbinom(y[rows], 1, p, log = TRUE))
    miss <- (p - y[rows]) / length(rows)
    first <- first - 0.05 * crossprod(cbind(1, X[rows, ]), outer(miss, second[-1]) * hidden * (1 - hidden))
    second <- second - 0.05 * drop(crossprod(cbind(1, hidden), miss))
  }
  male <- drop(cbind(1, plogis(cbind(1, X) %*% first)) %*% second) > 0
  list(
    loss = losses[seq(500, 5000, 500)], train_accuracy = mean(male[rows] == y[rows]),
    confusion = confusion(y[-rows], male[-rows])
  )
}

spam_lab <- function() {
  seed_with(12345)
  rows <- sample(nrow(spam), floor(0.7 * nrow(spam)))
  raw <- as.matrix(spam[1:57])
  X <- cbind(scale(raw, colMeans(raw[rows, ]), apply(raw[rows, ], 2, sd)), 1)
  y <- as.numeric(spam$type == "spam")
  perceptrons <- lapply(c(7235, 846), function(seed) {
    seed_with(seed)
    w <- rnorm(58)
    errors <- 1
    repeat {
      miss <- 2 * y[rows] - 1 - sign(X[rows, ] %*% w)
      errors <- c(errors, mean(miss != 0))
      w <- w + 0.1 * crossprod(X[rows, ], miss)
      if (-diff(tail(errors, 2)) <= 0.01) break
    }
    list(seed = seed, train_errors = errors[-1], confusion = confusion(y[-rows], X[-rows, ] %*% w > 0))
  })
  labelled <- data.frame(raw, y)
  fit <- suppressWarnings(glm(y ~ ., binomial, labelled[rows, ]))
  list(perceptrons = perceptrons, deviance = fit$deviance, confusion = confusion(y[-rows], predict(fit, labelled[-rows, ]) > 0))
}

logistic <- function(table) {
  fit <- glm(factor(sex) ~ ., binomial, table)
  list(
    coefficients = unname(coef(fit)), standard_errors = unname(summary(fit)$coefficients[, 2]),
    p_values = unname(summary(fit)$coefficients[, 4]),
    deviance = fit$deviance, null_deviance = fit$null.deviance, iterations = fit$iter
  )
}

# Labels sort as in an English locale, whatever this machine's is.
icuSetCollate(locale = "en_US")
labels <- c("Treated", "control", "B", "b", "A", "a", "ab", "a-b", "a_b", "a b", "10", "2", "+", "-", ">50K", "<=50K", "f", "\u00e9", "e")
trial <- data.frame(x = 1:8, y = c("Treated", "control")[c(2, 2, 1, 2, 1, 2, 1, 1)])
tables$trial <- trial
separated <- data.frame(x = 1:6, y = c(0, 0, 0, 1, 1, 1))
edges <- list(
  sorted = sort(labels), trial = as.list(trial), trial_glm = unname(coef(glm(factor(y) ~ x, binomial, trial))),
  trial_net = net("trial", "y ~ x", 1, threshold = 0.1),
  separated_warning = tryCatch(glm(y ~ x, binomial, separated), warning = conditionMessage),
  separated_iterations = suppressWarnings(glm(y ~ x, binomial, separated))$iter,
  infinite_error = tryCatch(glm(y ~ x, binomial, transform(separated, x = 1 / (x - 1))), error = conditionMessage)
)

jsonlite::write_json(
  list(
    made_with = paste(R.version.string, "and neuralnet", packageVersion("neuralnet")),
    random = draws, mortality_lab = lab_fits, neuralnet = variants, sex_lab = sex_lab(), spam_lab = spam_lab(),
    glm = logistic(body), glm_aliased = logistic(data.frame(body[1:2], twice = 2 * body[[1]], flat = 3, body[3:5])),
    edges = edges, paper_options = paper_options, unsorted_constants = unsorted,
    wilson_13_of_15 = suppressWarnings(prop.test(13, 15, correct = FALSE))$conf.int[1:2]
  ),
  "tests/fixtures/r_answers.json",
  digits = NA, auto_unbox = TRUE, pretty = TRUE, na = "null"
)
