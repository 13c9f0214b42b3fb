SELECT srcaddr, protocol, substr(CAST(start AS varchar), 1, 19), action FROM logs
