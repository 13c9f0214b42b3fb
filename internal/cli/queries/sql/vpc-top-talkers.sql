-- The 50 pairs of addresses with most accepted bytes
-- format: vpcflow
-- Traffic between two interfaces that both have flow logs is counted at each.
SELECT srcaddr, dstaddr, count(*) AS flows, sum(bytes) AS bytes
FROM {{dataset}}
WHERE srcaddr IS NOT NULL AND coalesce("action", 'ACCEPT') = 'ACCEPT'
GROUP BY 1, 2
ORDER BY 4 DESC, 1, 2
LIMIT 50
