-- Blocked requests by rule
-- format: waf
-- A group that only counts has a terminating rule too, so the one that ended the request is the last.
SELECT terminatingruleid AS rule, terminatingruletype AS rule_type,
  CASE WHEN terminatingruletype LIKE '%GROUP'
    THEN nullif(regexp_extract(rulegrouplist, '(?s)^.*"terminatingRule"\s*:\s*[{][^{}]*"ruleId"\s*:\s*"([^"]*)"', 1), '') END AS rule_in_group,
  count(*) AS requests, count(DISTINCT httprequest_clientip) AS addresses, webaclid
FROM {{dataset}}
WHERE "action" = 'BLOCK'
GROUP BY 1, 2, 3, 6
ORDER BY requests DESC, 1, 2, 3, 6
