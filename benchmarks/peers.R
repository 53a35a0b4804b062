# Times one piece of work in R, without R's start-up, and prints "seconds error...".
# Rscript peers.R WORK TABLE.csv SPLITS.csv. SPLITS has one column a split, with 1 for a test row.

args <- commandArgs(TRUE)
suppressMessages({ library(neuralnet); library(nnet) })
table <- read.csv(args[2])
tests <- read.csv(args[3]) == 1
sizes <- c(1, 2, 4, 5)

lab_fit <- function(size, ...) {
  set.seed(7235)
  neuralnet(y ~ x0, table, hidden = size, act.fct = "tanh", threshold = 0.1, stepmax = 1e4, ...)
}

# If some repetitions do not converge, neuralnet trains them all and then fails. So the errors come from its log.
lowest_logged <- function(call) {
  log <- capture.output(invisible(try(call, silent = TRUE)), type = "message")
  min(as.numeric(sub("error: ", "", regmatches(log, regexpr("error: [0-9.]+", log)))))
}

best_nnet <- function(rows, size, starts, decay) {
  x <- as.matrix(table["x0"])[rows, , drop = FALSE]
  y <- table$y[rows] / sd(table$y)
  fits <- replicate(starts, simplify = FALSE, nnet(x, y, size = size, linout = TRUE, decay = decay, trace = FALSE))
  fits[[which.min(sapply(fits, `[[`, "value"))]]
}

work <- list(
  published = function() sum(sapply(sizes, function(size) lab_fit(size)$result.matrix["error", ])),
  restarts = function() lowest_logged(lab_fit(4, rep = 200, lifesign = "minimal")),
  search = function() {
    set.seed(0)
    training <- sapply(sizes, function(size) best_nnet(TRUE, size, 50, 0)$value) * var(table$y) / 2
    held_out <- sapply(sizes, function(size) sqrt(mean(apply(tests, 2, function(test) {
      predicted <- predict(best_nnet(!test, size, 4, 0.01), table[test, "x0", drop = FALSE]) * sd(table$y)
      sum((predicted - table$y[test])^2) / mean(colSums(tests))
    }))))
    c(sum(training), mean(held_out))
  },
  glm = function() mean(apply(tests, 2, function(test) {
    fit <- suppressWarnings(glm(y ~ ., binomial, table[!test, ]))
    mean(suppressWarnings(predict(fit, table[test, ]) > 0) != table$y[test])
  }))
)

seconds <- system.time(error <- work[[args[1]]]())[["elapsed"]]
cat(seconds, error, "\n")
