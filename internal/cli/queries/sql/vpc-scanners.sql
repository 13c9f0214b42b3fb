-- The 50 addresses that were rejected on most ports
-- format: vpcflow
SELECT srcaddr, count(DISTINCT dstport) AS ports, count(DISTINCT dstaddr) AS hosts, count(*) AS flows
FROM {{dataset}}
WHERE "action" = 'REJECT'
GROUP BY 1
ORDER BY ports DESC, hosts DESC, 1
LIMIT 50
