SELECT client_ip, listener_port, leaf_client_cert_subject, tls_verify_status, tls_keyexchange, ip_address, unparsed_line FROM logs
