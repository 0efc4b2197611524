/* Key-value metadata in the Arrow C interface's encoding: a count, then each key and value after its length. */
#pragma once

#include "schema/field.h"

#define UL_EXTENSION_NAME "ARROW:extension:name"
#define UL_EXTENSION_METADATA "ARROW:extension:metadata"
#define UL_KEY_ID "unlay:key_id"
#define UL_STORED_SCHEMA "ARROW:schema"
#define UL_SPARK_SCHEMA "org.apache.spark.sql.parquet.row.metadata"

/* The extensions that are more than a row of format/logical.c. */
#define UL_VARIANT_EXTENSION "arrow.parquet.variant"
#define UL_GEOSPATIAL_EXTENSION "geoarrow.wkb"

UL_INLINE bool ul_field_extends(const ul_field *field, const char *extension)
{
    return field->base.extension && !strcmp(field->base.extension, extension);
}

/* NULL unless a struct has the tag of a variant, and the two parts that Parquet demands of one. */
ul_field *ul_variant_metadata(const ul_field *field);

typedef struct {
    const unlay_key_value *pairs;
    size_t count;
} ul_pairs;

UL_INLINE size_t ul_metadata_count(ul_span metadata) { return metadata.size ? ul_load32(metadata.data) : 0; }

/* Reads the pair at *offset, which starts as 0, and moves past it; false at the end. */
bool ul_metadata_next(ul_span metadata, size_t *offset, unlay_key_value *out);

unlay_status ul_metadata_encode(ul_pairs list, ul_arena *arena, ul_span *out, unlay_error *error);

/* Replaces it by a copy in which that key, if it is there, has this value, or is left out if the value has no data. */
unlay_status ul_metadata_replace(ul_span *metadata, const char *key, ul_span value, ul_arena *arena,
                                 unlay_error *error);

/* A copy whose extension is this one, or none if `extension` is NULL. */
unlay_status ul_metadata_retag(ul_span metadata, const char *extension, ul_span extension_metadata, ul_arena *arena,
                               ul_span *out, unlay_error *error);
