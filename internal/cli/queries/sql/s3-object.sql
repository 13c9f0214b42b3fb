-- Who read, wrote or deleted one object
-- format: s3access
-- matches: key
-- The log has the key URL-encoded, once or twice. Any of the three spellings is found.
SELECT requestdatetime AS "time", operation, httpstatus AS status, requester, remoteip, bucket_name, "key"
FROM (
  SELECT *, try(url_decode(replace("key", '+', ' '))) AS decoded FROM {{dataset}}
) AS requests
WHERE "key" = {{key}} OR decoded = {{key}} OR try(url_decode(replace(decoded, '+', ' '))) = {{key}}
ORDER BY 1, 2, 3, 4, 5, 6, 7
