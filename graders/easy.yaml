format: 1
grader: easy_grader
weights: {progress: 100}
