SELECT substr(CAST(event_timestamp AS varchar), 1, 19), timestamp__nanos, event_type, src_ip, dest_port, alert_action, alert_signature_id, tls_sni, netflow_bytes, unparsed_line FROM logs
