-- The 50 requesters with most requests, by operation
-- format: s3access
SELECT coalesce(requester, 'anonymous') AS requester, operation, count(*) AS requests, coalesce(sum(bytessent), 0) AS bytes
FROM {{dataset}}
WHERE operation IS NOT NULL
GROUP BY 1, 2
ORDER BY requests DESC, 1, 2
LIMIT 50
