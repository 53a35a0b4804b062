# The original lab left its target unscaled.
data: course_mortality
features: [Day]
target: LMR
threshold: 0.1
stepmax: 1000000
scale_target: false
