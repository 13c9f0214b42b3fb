SELECT count(*), count(loggroup), count(unparsed_line) FROM logs
