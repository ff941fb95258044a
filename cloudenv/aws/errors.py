class AwsError(Exception):
    """A refused call, as AWS would report it."""

    def __init__(self, code: str, message: str, status: int = 400) -> None:
        super().__init__(code, message, status)
        self.code = code
        self.message = message
        self.status = status

    def as_boto3_says(self, operation: str) -> str:
        return f"An error occurred ({self.code}) when calling the {operation} operation: {self.message}"

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"
