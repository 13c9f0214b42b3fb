-- The 50 paths with most 4xx and 5xx responses, and the cause
-- format: cloudfront
SELECT coalesce(x_host_header, cs_host) AS host, cs_uri_stem AS path, sc_status AS status,
  x_edge_detailed_result_type AS cause, count(*) AS requests
FROM {{dataset}}
WHERE sc_status >= 400
GROUP BY 1, 2, 3, 4
ORDER BY requests DESC, 1, 2, 3, 4
LIMIT 50
