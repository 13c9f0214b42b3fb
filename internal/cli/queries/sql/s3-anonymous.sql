-- What succeeded without credentials, by bucket
-- format: s3access
SELECT bucket_name, operation, count(*) AS requests, count(DISTINCT remoteip) AS addresses, max(requestdatetime) AS last_seen
FROM {{dataset}}
WHERE requester IS NULL AND httpstatus < 400
GROUP BY 1, 2
ORDER BY requests DESC, 1, 2
