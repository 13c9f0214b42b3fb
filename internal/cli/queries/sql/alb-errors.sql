-- Server errors by target, where NULL is the load balancer itself
-- format: alb
SELECT target_ip, target_port, elb_status_code, target_status_code, count(*) AS requests, max("time") AS last_seen
FROM {{dataset}}
WHERE elb_status_code >= 500
GROUP BY 1, 2, 3, 4
ORDER BY requests DESC, 1, 2, 3, 4
