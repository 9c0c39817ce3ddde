# Any image with glibc, Python 3.11 to 3.14 and its venv module.
ARG BASE_IMAGE=docker.io/library/python:3.11-slim-bookworm

FROM ${BASE_IMAGE} AS build
# PyTorch's build: cpu, or a CUDA one such as cu130. An empty TORCH_INDEX leaves the choice to pip's own index.
ARG TORCH=cpu
ARG TORCH_INDEX=https://download.pytorch.org/whl/${TORCH}
# For a build behind a mirror; pip reads these from the environment.
ARG PIP_INDEX_URL
ARG PIP_FIND_LINKS
ARG PIP_CERT
ENV PATH=/opt/venv/bin:${PATH}
WORKDIR /src
COPY requirements.txt .
RUN python3 -m venv /opt/venv \
    && grep '^torch==' requirements.txt > torch.txt \
    && pip install --no-cache-dir ${TORCH_INDEX:+--index-url="$TORCH_INDEX"} -r torch.txt \
    && pip install --no-cache-dir -r requirements.txt
COPY . .
RUN pip install --no-cache-dir --no-deps .

FROM ${BASE_IMAGE}
COPY --from=build /opt/venv /opt/venv
# Otherwise a CUDA build of torch compiles some kernels on first use. That takes a C compiler, Python's headers and a
# folder that is both writable and executable, and the container has none of them.
ENV TORCH_DISABLE_NATIVE_JIT=1
# The limits suit a class on two cores and 2 GB; docs/deployment.md explains each.
ENV PATH=/opt/venv/bin:${PATH} \
    HOME=/tmp \
    HF_HOME=/models \
    PYTHONDONTWRITEBYTECODE=1 \
    STREAMLIT_SERVER_ADDRESS=0.0.0.0 \
    STREAMLIT_SERVER_PORT=8501 \
    STREAMLIT_SERVER_HEADLESS=true \
    PYLLM_JOB_MEMORY=500MB \
    PYLLM_JOB_FLOPS=3e12 \
    PYLLM_JOB_SECONDS=120 \
    PYLLM_HEAVY_JOBS=1 \
    PYLLM_QUEUE_LENGTH=16 \
    PYLLM_CACHE_BYTES=128MB \
    PYLLM_MODEL_MEMORY=900MB
RUN install -d -o 10001 -g 10001 /models
VOLUME /models
USER 10001:10001
WORKDIR /tmp
EXPOSE 8501
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s CMD ["python3", "-m", "pyllm_ui.health"]
ENTRYPOINT ["pyllm", "serve"]
