#ifndef READ_FILE_H
#define READ_FILE_H

#include <stdio.h>
#include <stdlib.h>

/* The whole file and a NUL, for the caller to free. Ends the program if it cannot be read. */
static inline char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    long length = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    char *bytes =
        length >= 0 && fseek(file, 0, SEEK_SET) == 0 ? calloc((size_t)length + 1, 1) : NULL;
    if (!bytes || fread(bytes, 1, (size_t)length, file) != (size_t)length) {
        perror(path);
        exit(2);
    }
    fclose(file);
    *size = (size_t)length;
    return bytes;
}

#endif
