# All of one call's tests are adjusted together. Tukey's method can only go by each level of `by`.
contrasts_of <- function(model, of, by, method, adjust) tryCatch({
  means <- emmeans::emmeans(model, of, by, data = rows, lmer.df = "satterthwaite", lmerTest.limit = Inf)
  summary(emmeans::contrast(means, method), infer = TRUE, by = if (adjust == "tukey") by, adjust = adjust)
}, error = conditionMessage)
