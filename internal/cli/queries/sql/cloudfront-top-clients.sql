-- The 50 addresses that were sent most bytes
-- format: cloudfront
SELECT c_ip, count(*) AS requests, sum(sc_bytes) AS bytes
FROM {{dataset}}
WHERE c_ip IS NOT NULL
GROUP BY 1
ORDER BY 3 DESC, 1
LIMIT 50
