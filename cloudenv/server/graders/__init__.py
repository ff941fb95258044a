"""The graders that openenv.yaml names. Each scores by the rubric of the task, so all share `grading`."""
