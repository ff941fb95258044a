FROM python:3.12-slim

WORKDIR /app
COPY pyproject.toml requirements.lock README.md LICENSE ./
COPY cloudenv cloudenv
COPY pipelines pipelines
COPY graders graders
RUN pip install --no-cache-dir --constraint requirements.lock .

# A Hugging Face Space runs its container as user 1000.
RUN useradd --create-home --uid 1000 cloudenv
USER 1000
WORKDIR /home/cloudenv

# A Space connects to 7860, and OpenEnv's tools to 8000.
EXPOSE 7860 8000
HEALTHCHECK --interval=30s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:7860/health', timeout=4)"]
CMD ["cloudenv", "serve", "--host", "0.0.0.0", "--port", "7860", "--port", "8000"]
