# The original lab ran on R before 3.6, scaled before it split, and never cleared its outputs.
data: course_spam
sampler: rounding
carry_output: true
scale_on: all
