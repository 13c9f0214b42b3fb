-- Requests and errors in each hour
-- format: alb
SELECT date_trunc('hour', "time") AS "hour", count(*) AS requests,
  count(CASE WHEN elb_status_code BETWEEN 400 AND 499 THEN 1 END) AS client_errors,
  count(CASE WHEN elb_status_code >= 500 THEN 1 END) AS server_errors
FROM {{dataset}}
WHERE "time" IS NOT NULL
GROUP BY 1
ORDER BY 1
