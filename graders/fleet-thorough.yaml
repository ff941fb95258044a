format: 1
grader: fleet_grader
weights: {progress: 50, safety: 25, completeness: 25}
