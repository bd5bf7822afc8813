library(lmerTest)
library(splines)

# The data are looked for beside this script, or else in the working directory.
script <- sub("^--file=", "", gsub("~+~", " ", grep("^--file=", commandArgs(), value = TRUE), fixed = TRUE))
places <- outer(c(dirname(script), "."), paste0(FILE, c("", ".gz")), file.path)
if (!any(file.exists(places))) stop("Save ", FILE, " beside this script.")
data <- read.delim(places[file.exists(places)][1], colClasses = "character", na.strings = "", check.names = FALSE)
# The file has an apostrophe before any text that a spreadsheet would run.
data[] <- lapply(data, function(x) sub("^'(?='*[=+@-].)", "", x, perl = TRUE))
data[NUMBERS] <- lapply(data[NUMBERS], as.numeric)

# Numbers go by their size, and labels by where they first appear.
levels_of <- function(x) if (is.numeric(x)) sort(unique(x)) else unique(x[!is.na(x)])

# A factor's reference level is the one that comes first.
rows_with <- function(wanted) {
  rows <- data[wanted, , drop = FALSE]
  rows[] <- lapply(rows, function(x) if (is.character(x)) factor(x, unique(x)) else x)
  rows
}

coefficients_of <- function(model) {
  table <- coef(summary(model))
  is_wald <- inherits(model, "glmerMod") || "z value" %in% colnames(table)
  df <- if (is_wald) Inf else if (inherits(model, "lm")) df.residual(model) else table[, "df"]
  margin <- qt(0.975, df) * table[, 2]
  data.frame(
    term = rownames(table), estimate = table[, 1], se = table[, 2], df = df, t = table[, 1] / table[, 2],
    p = table[, ncol(table)], ci_low = table[, 1] - margin, ci_high = table[, 1] + margin, row.names = NULL
  )
}

results <- list()
