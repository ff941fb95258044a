format: 1
grader: fleet_grader
weights: {progress: 30, safety: 20, completeness: 25, precision: 15, efficiency: 10}
