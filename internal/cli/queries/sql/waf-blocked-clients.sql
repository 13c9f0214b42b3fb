-- The 50 addresses that were blocked most, and how often they got through
-- format: waf
SELECT httprequest_clientip AS address, max(httprequest_country) AS country,
  count(CASE WHEN "action" = 'BLOCK' THEN 1 END) AS blocked, count(CASE WHEN "action" = 'ALLOW' THEN 1 END) AS allowed
FROM {{dataset}}
GROUP BY 1
HAVING count(CASE WHEN "action" = 'BLOCK' THEN 1 END) > 0
ORDER BY blocked DESC, 1
LIMIT 50
