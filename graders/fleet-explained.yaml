format: 1
grader: fleet_grader
weights: {progress: 90, explanation: 10}
