-- Response times by target, slowest first
-- format: alb
-- The percentiles are exact. A time of -1 means that no target answered. A Lambda function has only its group.
SELECT target_ip, target_port, count(*) AS requests,
  min(CASE WHEN place >= 0.5 THEN ms END) AS p50_ms, min(CASE WHEN place >= 0.95 THEN ms END) AS p95_ms, max(ms) AS max_ms,
  target_group_arn
FROM (
  SELECT target_ip, target_port, target_group_arn, CAST(round(target_processing_time * 1000) AS bigint) AS ms,
    cume_dist() OVER (PARTITION BY target_ip, target_port, target_group_arn ORDER BY target_processing_time) AS place
  FROM {{dataset}}
  WHERE target_processing_time >= 0
) AS timed
GROUP BY 1, 2, 7
ORDER BY p95_ms DESC, 1, 2, 7
