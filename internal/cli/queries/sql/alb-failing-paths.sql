-- The 50 paths with most 4xx and 5xx responses
-- format: alb
SELECT request_verb, split_part(request_url, '?', 1) AS path, elb_status_code, count(*) AS requests
FROM {{dataset}}
WHERE elb_status_code >= 400
GROUP BY 1, 2, 3
ORDER BY requests DESC, 1, 2, 3
LIMIT 50
