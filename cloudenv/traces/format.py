"""The first release's import path for what is now in `cloudenv.trace_format`."""

from cloudenv.trace_format import FORMAT, VERSION, Header, RecordedStep, TraceWriter, recorded_form

__all__ = ["FORMAT", "VERSION", "Header", "RecordedStep", "TraceWriter", "recorded_form"]
