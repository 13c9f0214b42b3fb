SELECT cs_uri_stem, sc_status, c_ip FROM logs
