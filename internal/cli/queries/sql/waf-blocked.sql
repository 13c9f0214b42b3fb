-- Blocked requests by rule
-- format: waf
SELECT terminatingruleid AS rule, terminatingruletype AS rule_type, count(*) AS requests,
  count(DISTINCT httprequest_clientip) AS addresses, webaclid
FROM {{dataset}}
WHERE "action" = 'BLOCK'
GROUP BY 1, 2, 5
ORDER BY requests DESC, 1, 2, 5
