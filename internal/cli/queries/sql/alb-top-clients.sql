-- The 50 addresses with most requests
-- format: alb
SELECT client_ip, count(*) AS requests, count(CASE WHEN elb_status_code >= 400 THEN 1 END) AS failed, sum(sent_bytes) AS bytes
FROM {{dataset}}
WHERE client_ip IS NOT NULL
GROUP BY 1
ORDER BY requests DESC, 1
LIMIT 50
