/* The file that --keys names: lines of ID=HEX. No message shows any of it, nor its name, which may be a key. */
#ifndef CLI_KEYS_H
#define CLI_KEYS_H

#include "text.h"

typedef struct key_file {
    char *path;
    char *contents; /* each id, and then its key as bytes */
    size_t size;
    unlay_key_value *keys;
    size_t count;
} key_file;

/* Reports a failure and returns false. With no path there are no keys. */
bool load_keys(key_file *file);
unlay_keys keys_of(const key_file *file);
/* Wipes them. */
void free_keys(key_file *file);

#endif
