# The original lab scaled before it split.
scale_on: all
positive: M
