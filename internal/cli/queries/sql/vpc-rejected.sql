-- The 50 connections that were rejected most often
-- format: vpcflow
SELECT srcaddr, dstaddr, dstport, protocol, count(*) AS flows, max("start") AS last_seen
FROM {{dataset}}
WHERE "action" = 'REJECT'
GROUP BY 1, 2, 3, 4
ORDER BY flows DESC, 1, 2, 3, 4
LIMIT 50
