SELECT n, id, extra_fields, unparsed_line FROM logs
