-- The 50 paths whose targets are slowest at the 95th percentile
-- format: alb
-- The percentiles are exact. A time of -1 means that no target answered.
SELECT path, count(*) AS requests,
  min(CASE WHEN place >= 0.5 THEN ms END) AS p50_ms, min(CASE WHEN place >= 0.95 THEN ms END) AS p95_ms, max(ms) AS max_ms
FROM (
  SELECT split_part(request_url, '?', 1) AS path, CAST(round(target_processing_time * 1000) AS bigint) AS ms,
    cume_dist() OVER (PARTITION BY split_part(request_url, '?', 1) ORDER BY target_processing_time) AS place
  FROM {{dataset}}
  WHERE target_processing_time >= 0
) AS timed
GROUP BY 1
ORDER BY p95_ms DESC, 1
LIMIT 50
