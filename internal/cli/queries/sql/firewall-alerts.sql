-- Alerts by rule
-- format: network_firewall
SELECT firewall_name, alert_signature_id, alert_signature, alert_action, count(*) AS alerts, count(DISTINCT src_ip) AS addresses
FROM {{dataset}}
WHERE event_type = 'alert'
GROUP BY 1, 2, 3, 4
ORDER BY alerts DESC, 1, 2, 3, 4
