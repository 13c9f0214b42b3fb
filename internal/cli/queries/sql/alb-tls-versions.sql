-- The TLS versions and ciphers that clients use
-- format: alb_connection
SELECT tls_protocol, tls_cipher, count(*) AS connections, count(DISTINCT client_ip) AS addresses
FROM {{dataset}}
WHERE tls_protocol IS NOT NULL
GROUP BY 1, 2
ORDER BY 1, 2
