FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/towerpath \
 && /opt/towerpath/bin/pip install --no-cache-dir --constraint requirements.lock .

FROM python:3.11-slim
# With these fonts, a report can print a name in nearly any script.
RUN apt-get update \
 && apt-get install -y --no-install-recommends fonts-noto-core fonts-noto-cjk \
 && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/towerpath /opt/towerpath
RUN useradd --uid 10001 --user-group --no-create-home towerpath \
 && install --directory --owner towerpath --group towerpath --mode 700 /data
ENV PATH=/opt/towerpath/bin:$PATH TOWERPATH_DATA_DIR=/data HOME=/data
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s \
  CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz', timeout=4)"]
# It refuses to start without TOWERPATH_PUBLIC_URL, and refuses requests that did not come by HTTPS.
CMD ["towerpath", "serve", "--host", "0.0.0.0", "--behind-proxy", "--workers", "2"]
