FROM python:3.13-slim
RUN --mount=target=/source pip install --no-cache-dir /source/lite
RUN useradd --create-home styletx && install -d -o styletx /models
USER styletx
# The backbone is downloaded and converted at the first start.
ENV HF_HOME=/models
VOLUME /models
EXPOSE 8000
ENTRYPOINT ["styletx", "serve", "--host", "0.0.0.0"]
