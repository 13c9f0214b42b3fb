-- Who connected to one port, or tried to
-- format: vpcflow
-- default: port=22
-- matches: dstport
SELECT srcaddr, dstaddr, "action", count(*) AS flows, sum(bytes) AS bytes, max("start") AS last_seen
FROM {{dataset}}
WHERE dstport = CAST({{port}} AS integer)
GROUP BY 1, 2, 3
ORDER BY flows DESC, 1, 2, 3
