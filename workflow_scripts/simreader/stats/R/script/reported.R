answers <- list()

# Return one row of an answer, under the words that it has in the table of estimates.
reported <- function(question, whom, answer) {
  numbers <- c("estimate", "ci_low", "ci_high", "se", "df", "t", "f", "p")
  answer[setdiff(numbers, names(answer))] <- NA
  data.frame(question = question, whom = whom, answer[numbers], row.names = NULL)
}

# Adjust the p-values of each family by Holm's method. A test that is in no family gets none.
adjusted <- function(p, family) {
  by_holm <- ave(p, family, FUN = function(p) p.adjust(p, "holm"))
  ifelse(family == "", NA, by_holm)
}
