format: 1
grader: hard_grader
weights: {progress: 80, efficiency: 20}
