-- matches: srcaddr, pkt_srcaddr
SELECT CAST("start" AS timestamp) AS "time",
  CASE protocol WHEN 1 THEN 'ICMP' WHEN 6 THEN 'TCP' WHEN 17 THEN 'UDP' ELSE CAST(protocol AS varchar) END AS action,
  concat_ws(' port ', coalesce(pkt_dstaddr, dstaddr), CAST(dstport AS varchar)) AS target,
  "action" AS outcome, interface_id AS actor
FROM {{dataset}}
WHERE srcaddr = {{ip}} OR pkt_srcaddr = {{ip}}
