SELECT requestid, requester, key, httpstatus, unparsed_line FROM logs
