-- Objects that were deleted or expired, and by whom
-- format: s3access
-- default: prefix=
-- matches: key
-- The prefix is compared with the key as it is logged, and as it is after one and two URL decodings.
SELECT requestdatetime AS "time", operation, requester, remoteip, bucket_name, "key"
FROM (
  SELECT *, try(url_decode(replace("key", '+', ' '))) AS decoded
  FROM {{dataset}}
  WHERE operation IN ('REST.DELETE.OBJECT', 'BATCH.DELETE.OBJECT', 'S3.EXPIRE.OBJECT', 'S3.CREATE.DELETEMARKER')
    AND coalesce(httpstatus, 204) < 300
) AS deletes
WHERE strpos(coalesce("key", ''), {{prefix}}) = 1 OR strpos(decoded, {{prefix}}) = 1
  OR strpos(try(url_decode(replace(decoded, '+', ' '))), {{prefix}}) = 1
ORDER BY 1, 2, 3, 4, 5, 6
