-- The 50 paths with most cache misses
-- format: cloudfront
SELECT coalesce(x_host_header, cs_host) AS host, cs_uri_stem AS path,
  count(CASE WHEN x_edge_result_type = 'Miss' THEN 1 END) AS misses, count(*) AS requests
FROM {{dataset}}
GROUP BY 1, 2
HAVING count(CASE WHEN x_edge_result_type = 'Miss' THEN 1 END) > 0
ORDER BY misses DESC, 1, 2
LIMIT 50
