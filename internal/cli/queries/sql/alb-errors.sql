-- Server errors by target, and those that no target answered
-- format: alb
-- A Lambda function has no address, so only its group tells it from another.
SELECT target_ip, target_port, elb_status_code, target_status_code, count(*) AS requests, max("time") AS last_seen, target_group_arn
FROM {{dataset}}
WHERE elb_status_code >= 500
GROUP BY 1, 2, 3, 4, 7
ORDER BY requests DESC, 1, 2, 3, 4, 7
