-- The 50 paths on which one rule ended most requests
-- format: waf
-- matches: terminatingruleid rulegrouplist
-- The rule may be a group, or a rule in one.
SELECT httprequest_httpmethod AS method, httprequest_uri AS path, "action", count(*) AS requests,
  count(DISTINCT httprequest_clientip) AS addresses
FROM {{dataset}}
WHERE terminatingruleid = {{rule}}
  OR {{rule}} = CASE WHEN terminatingruletype LIKE '%GROUP'
    THEN nullif(regexp_extract(rulegrouplist, '(?s)^.*"terminatingRule"\s*:\s*[{][^{}]*"ruleId"\s*:\s*"([^"]*)"', 1), '') END
GROUP BY 1, 2, 3
ORDER BY requests DESC, 1, 2, 3
LIMIT 50
