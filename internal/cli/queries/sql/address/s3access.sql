-- matches: remoteip
SELECT CAST(requestdatetime AS timestamp) AS "time", operation AS action,
  concat_ws('/', bucket_name, "key") AS target,
  CAST(httpstatus AS varchar) AS outcome, requester AS actor
FROM {{dataset}}
WHERE remoteip = {{ip}}
