"""The grader of the fleet tasks."""

from cloudenv.server.graders.grading import grade, main

__all__ = ["grade"]

if __name__ == "__main__":
    main()
