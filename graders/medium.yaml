format: 1
grader: medium_grader
weights: {progress: 90, efficiency: 10}
