SELECT cs_uri_stem, sc_status, asn, substr(CAST(timestamp_ms AS varchar), 1, 19), extra_fields, unparsed_line FROM logs
