# Built from the repository's root. It holds the models, so it runs with no internet.
FROM python:3.11-slim-bookworm

# cpu, or cuda for an NVIDIA GPU. torch brings its own CUDA libraries, so the base image is the same.
ARG DEVICE=cpu
# With 0 the image is 900 MB smaller, and answers in languages other than English go to a person.
ARG LANGUAGES=1
ENV PIP_NO_CACHE_DIR=1 HF_HOME=/opt/keymark/model-cache
WORKDIR /opt/keymark/source

COPY constraints.txt ./
COPY scripts/install-torch scripts/
RUN if [ "$DEVICE" = cpu ]; then scripts/install-torch python; else pip install --constraint constraints.txt torch; fi

COPY . .
RUN pip install --constraint constraints.txt . \
    && python -I -c "import grader; grader.Grader.load()" \
    && if [ "$LANGUAGES" = 1 ]; then \
        python -I -c "import grader; grader.Grader.load().read({'language': 'es', 'references': ['Hola']})"; fi \
    && chmod -R a+rX "$HF_HOME" \
    && useradd --uid 10001 --create-home --home-dir /var/lib/keymark keymark

USER keymark
WORKDIR /var/lib/keymark
ENV HF_HUB_OFFLINE=1 KEYMARK_DATA_DIR=/var/lib/keymark KEYMARK_LOG_FORMAT=json
VOLUME /var/lib/keymark
EXPOSE 8000
CMD ["keymark", "serve", "--host", "0.0.0.0"]
