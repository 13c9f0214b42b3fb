-- matches: src_ip
SELECT CAST(event_timestamp AS timestamp) AS "time", concat_ws(' ', proto, event_type) AS action,
  concat_ws(' port ', dest_ip, CAST(dest_port AS varchar)) AS target,
  nullif(concat_ws(' by ', alert_action, alert_signature), '') AS outcome, firewall_name AS actor
FROM {{dataset}}
WHERE src_ip = {{ip}}
