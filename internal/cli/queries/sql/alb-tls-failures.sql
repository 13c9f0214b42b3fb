-- The 50 clients whose TLS handshakes failed most, and why
-- format: alb_connection
SELECT client_ip, listener_port, tls_verify_status, count(*) AS connections, max("time") AS last_seen
FROM {{dataset}}
WHERE tls_verify_status <> 'Success'
GROUP BY 1, 2, 3
ORDER BY connections DESC, 1, 2, 3
LIMIT 50
