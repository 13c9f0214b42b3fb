-- The 50 names that were looked up most
-- format: route53_resolver
SELECT lower(query_name) AS name, count(*) AS lookups, count(DISTINCT srcaddr) AS addresses
FROM {{dataset}}
WHERE query_name IS NOT NULL
GROUP BY 1
ORDER BY lookups DESC, 1
LIMIT 50
