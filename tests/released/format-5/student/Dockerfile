FROM python:3.11-slim
WORKDIR /app
COPY requirements.txt .
RUN pip install --no-cache-dir -r requirements.txt
# The files of a classifier that was made from private data are readable by their owner alone.
COPY --chown=nobody classifier.json config.json model.onnx serve.py tokenizer.json ./
COPY --chown=nobody shorttune_serving shorttune_serving
USER nobody
EXPOSE 8000
CMD ["python", "serve.py", "--host", "0.0.0.0", "--port", "8000"]
