-- Requests that failed, by cause
-- format: s3access
SELECT httpstatus AS status, errorcode, operation, count(*) AS requests, count(DISTINCT remoteip) AS addresses
FROM {{dataset}}
WHERE httpstatus >= 400
GROUP BY 1, 2, 3
ORDER BY requests DESC, 1, 2, 3
