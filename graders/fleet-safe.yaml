format: 1
grader: fleet_grader
weights: {progress: 60, safety: 40}
