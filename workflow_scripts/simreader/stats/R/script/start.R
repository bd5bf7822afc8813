library(lmerTest)
library(splines)

# Read a table from beside this script, or else from the working directory. Only the columns in
# `numbers` are read as numbers.
read_data <- function(file, numbers) {
  file_argument <- grep("^--file=", commandArgs(), value = TRUE)
  script <- sub("^--file=", "", gsub("~+~", " ", file_argument, fixed = TRUE)) # Rscript writes a space as ~+~.
  paths <- outer(c(dirname(script), "."), paste0(file, c("", ".gz")), file.path)
  if (!any(file.exists(paths))) stop("Save ", file, " beside this script.")
  data <- read.delim(paths[file.exists(paths)][1], colClasses = "character", na.strings = "", check.names = FALSE)
  # The file has an apostrophe before any text that a spreadsheet would run.
  data[] <- lapply(data, function(column) sub("^'(?='*[=+@-].)", "", column, perl = TRUE))
  data[numbers] <- lapply(data[numbers], as.numeric)
  data
}

# Return a column's distinct values: numbers by their size, and labels by where they first appear.
levels_of <- function(column) {
  if (is.numeric(column)) sort(unique(column)) else unique(column[!is.na(column)])
}

# Return the wanted rows, with labels as factors whose reference level is the one that comes first.
rows_with <- function(wanted) {
  rows <- data[wanted, , drop = FALSE]
  rows[] <- lapply(rows, function(column) if (is.character(column)) factor(column, unique(column)) else column)
  rows
}

# Return a model's fixed effects, with their tests and 95% intervals.
coefficients_of <- function(model) {
  coefficients <- coef(summary(model))
  if (inherits(model, "glmerMod") || "z value" %in% colnames(coefficients)) {
    df <- Inf
  } else if (inherits(model, "lm")) {
    df <- df.residual(model)
  } else {
    df <- coefficients[, "df"]
  }
  estimate <- coefficients[, "Estimate"]
  se <- coefficients[, "Std. Error"]
  margin <- qt(0.975, df) * se
  data.frame(
    term = rownames(coefficients),
    estimate = estimate,
    se = se,
    df = df,
    t = estimate / se,
    p = coefficients[, ncol(coefficients)],
    ci_low = estimate - margin,
    ci_high = estimate + margin,
    row.names = NULL
  )
}

results <- list()
