SELECT unit, substr(CAST(ts AS varchar), 1, 19), unparsed_line IS NOT NULL FROM logs
