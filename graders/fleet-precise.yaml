format: 1
grader: fleet_grader
weights: {progress: 40, safety: 30, precision: 30}
