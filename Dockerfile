FROM python:3.12-slim
WORKDIR /src
COPY . .
RUN pip install --no-cache-dir '.[postgres]' && useradd --create-home sdxs && install -d -o sdxs /data
USER sdxs
WORKDIR /data
VOLUME /data
ENV SDXS_DB=/data/sdxs.duckdb
EXPOSE 8501
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8501/api/health')"]
CMD ["sdxs", "serve", "--server.address=0.0.0.0", "--server.headless=true"]
