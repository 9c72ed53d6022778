// For C programs that stand in for CUDA programs where there is no GPU. They write the records that
// the tracer would, as user/program/trace_format.hpp describes them.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static FILE *mock_log, *mock_data;
static long mock_now = 1000;
static int mock_kernels;

static FILE* mock_open(const char* extension) {
  const char* folder = getenv("TILEWRIGHT_TRACE_FOLDER");
  char path[4096] = "/dev/null";
  if (folder) snprintf(path, sizeof path, "%s/%010d.%s", folder, getpid(), extension);
  FILE* file = fopen(path, "w");
  setbuf(file, NULL);
  return file;
}

static void mock_flush(void) { fputs("flushed\n", mock_log); }

static FILE* records(void) {
  if (!mock_log) {
    mock_log = mock_open("log");
    mock_data = mock_open("data");
    atexit(mock_flush);
  }
  return mock_log;
}

static void launch(const char* symbol, long microseconds) {
  const int id = mock_kernels++;
  fprintf(records(), "busy\nkernel %d %s\nlaunch %d %ld %ld 32 4096\n", id, symbol, id, mock_now,
          mock_now + 1000 * microseconds);
  mock_now += 1000 * microseconds + 500;
}

static void copy_back(const void* host, size_t bytes, const char* type) {
  fprintf(records(), "output 1 4096 %s device\n", type);
  if (getenv("TILEWRIGHT_TRACE_BYTES")) {
    fprintf(mock_log, "copy %ld 1 4096 %zu %zu %zu 1\n", ftell(mock_data), (size_t)host, bytes,
            bytes);
    fwrite(host, 1, bytes, mock_data);
  }
  const char* eagerly = getenv("TILEWRIGHT_TRACE_EAGERLY");
  if (eagerly && *eagerly == '1') mock_flush();
}
