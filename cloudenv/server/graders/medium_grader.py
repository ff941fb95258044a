"""The grader of the medium repair tasks."""

from cloudenv.server.graders.grading import grade, main

__all__ = ["grade"]

if __name__ == "__main__":
    main()
