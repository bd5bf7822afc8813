# Return the contrasts of the factors `of` at each level of `by`, or the reason why there are none.
# All of one call's tests are adjusted together, but Tukey's method can only go by each level of `by`.
contrasts_of <- function(model, of, by, method, adjust) {
  tryCatch(
    {
      means <- emmeans::emmeans(model, of, by, data = rows, lmer.df = "satterthwaite", lmerTest.limit = Inf)
      adjusted_by <- if (adjust == "tukey") by
      summary(emmeans::contrast(means, method), infer = TRUE, by = adjusted_by, adjust = adjust)
    },
    error = conditionMessage
  )
}
