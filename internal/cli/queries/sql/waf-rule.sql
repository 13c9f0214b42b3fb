-- The 50 paths on which one rule ended most requests
-- format: waf
-- matches: terminatingruleid
SELECT httprequest_httpmethod AS method, httprequest_uri AS path, "action", count(*) AS requests,
  count(DISTINCT httprequest_clientip) AS addresses
FROM {{dataset}}
WHERE terminatingruleid = {{rule}}
GROUP BY 1, 2, 3
ORDER BY requests DESC, 1, 2, 3
LIMIT 50
