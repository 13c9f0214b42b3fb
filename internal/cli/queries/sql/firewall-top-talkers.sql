-- The 50 connections with most bytes
-- format: network_firewall
SELECT src_ip, dest_ip, dest_port, proto, count(*) AS flows, sum(netflow_bytes) AS bytes
FROM {{dataset}}
WHERE event_type = 'netflow'
GROUP BY 1, 2, 3, 4
ORDER BY 6 DESC, 1, 2, 3, 4
LIMIT 50
